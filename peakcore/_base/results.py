"""What all results share."""

from dataclasses import dataclass, field, fields
from typing import Any, dataclass_transform

import numpy as np

from peakcore._base.stored import PubliclyNamed, State, from_stored, to_stored

HOLDERS = (np.ndarray, tuple, dict)


class Stored(PubliclyNamed):
    """A frozen dataclass whose fields, private ones too, are a stored format."""

    def __getstate__(self) -> State:
        names = (each.name for each in fields(self))  # type: ignore[arg-type]
        return to_stored({name: getattr(self, name) for name in names})

    def __setstate__(self, stored: State) -> None:
        vars(self).update(from_stored(type(self), stored))


class Result(Stored):
    """Its arrays are read-only."""

    def __post_init__(self) -> None:
        state = vars(self)
        for name, value in state.items():
            if isinstance(value, HOLDERS):
                state[name] = _read_only(value)

    def __setstate__(self, stored: State) -> None:
        super().__setstate__(stored)
        self.__post_init__()


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.flags.writeable:
            value = value.view()  # The array itself may be the caller's.
            value.setflags(write=False)
    elif type(value) is tuple and value and isinstance(value[0], np.ndarray):
        return tuple(map(_read_only, value)) if value[0].flags.writeable else value
    elif type(value) is dict and tuple in map(type, value.values()):
        return {key: _read_only_parts(each) for key, each in value.items()}
    return value


def _read_only_parts(value: Any) -> Any:
    return tuple(map(_read_only, value)) if type(value) is tuple else value


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def result[T](cls: type[T]) -> type[T]:
    return dataclass(frozen=True, eq=False, repr=False)(cls)

"""What all results share."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def result(cls: type[T]) -> type[T]:
    """A frozen dataclass that pickles as `peakcore.<name>`, wherever its source lives.

    Its fields, private ones too, are a stored format: they hold only arrays and built-in types.
    """
    cls = dataclass(frozen=True, eq=False, repr=False)(cls)
    cls.__module__ = "peakcore"
    return cls

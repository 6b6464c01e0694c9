"""How results, metrics and estimators pickle: plain state, under a format number."""

import pkgutil
from typing import Any, SupportsIndex

from peakcore._base.migrations import MIGRATIONS
from peakcore._base.plain import packed, unpacked

type State = dict[str, Any]

FORMAT = len(MIGRATIONS)


def restore(public_name: str) -> object:
    """A blank object of that class, for pickle to fill."""
    return object.__new__(pkgutil.resolve_name(public_name))


restore.__module__ = "peakcore"


class PubliclyNamed:
    """Pickles under its public name, wherever its source lives."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        package, *folders = type(self).__module__.split(".")
        if package != "peakcore":  # a user's subclass
            return super().__reduce_ex__(protocol)
        public = [folder for folder in folders[:1] if not folder.startswith("_")]
        return restore, (".".join([package, *public, type(self).__name__]),), self.__getstate__()


def to_stored(state: State) -> State:
    return {name: packed(value) for name, value in state.items()} | {"_format": FORMAT}


def from_stored(kind: type, stored: State) -> State:
    """The state as this version holds it. The first format had no number."""
    found = stored.get("_format", 0)
    if found > FORMAT:
        raise ValueError(
            f"this {kind.__name__} was stored by a newer version of peakcore, in format {found};"
            f" this one opens formats up to {FORMAT}, so upgrade it"
        )
    state = {name: unpacked(value) for name, value in stored.items() if name != "_format"}
    for migrate in MIGRATIONS[found:]:
        migrate({each.__name__ for each in kind.__mro__}, state)
    return state

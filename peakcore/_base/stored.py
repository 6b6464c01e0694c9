"""How results, metrics and estimators pickle: plain state, under a format number."""

from typing import Any

from peakcore._base.migrations import MIGRATIONS
from peakcore._base.plain import packed, unpacked

State = dict[str, Any]

FORMAT = len(MIGRATIONS)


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

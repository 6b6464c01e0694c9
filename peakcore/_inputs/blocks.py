"""Checked rows that lie in blocks elsewhere, as the drivers see them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from peakcore._base.spread import Spread, realigned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._inputs.arrays import Data


@dataclass
class Block:
    """Consecutive rows. `memo` keeps what a task has worked out, to save the next one time; a block
    that is moved or spilled leaves it behind. `room` is the bytes of the rows and the memo."""

    start: int
    values: Matrix
    weights: Floats | None
    n_threads: int
    room: int
    memo: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.values, self.weights = realigned((self.values, self.weights))

    def __reduce__(self) -> tuple[Any, ...]:
        return Block, (self.start, self.values, self.weights, self.n_threads, self.room)

    def __sizeof__(self) -> int:
        return max(self.room, self.values.nbytes)

    def team(self) -> Team:
        return Team(self.n_threads)


class BlockedRows(ABC):
    """Whoever holds the rows supplies this, and the families do the rest."""

    team: Team
    like: Data[Matrix]  # has no rows, and gives the columns
    n: int
    d: int
    # The rows' extent, or the box that was given, to which they are then clipped.
    lo: Floats
    hi: Floats
    all_blocks: Spread[Block]
    blocks: Spread[Block]  # those with any weight
    weight_edges: list[float]  # the weight before each of those, and then that of all
    kept: bool  # whether they stay in memory between passes, with their memos

    @property
    def total_weight(self) -> float:
        return self.weight_edges[-1]

    def reduce[T](self, items: Spread[T], merge: Callable[[list[T]], T], n_values: int = 1) -> T:
        """Make a pass, whose result for a block has about `n_values`."""
        found = items.reduce(merge, 8 * n_values)
        self.team.credit(self.n * self.d)
        return found

    @abstractmethod
    def batches(self) -> Spread[list[Block]]:
        """The blocks, in groups that are cheaper to visit together."""

    @abstractmethod
    def labels(self, label: Callable[..., Any], *arguments: object) -> Any:
        """label(block, *arguments) for all rows as they were given, as one lazy array."""

    @abstractmethod
    def per_row(self, items: Spread[Any], dtype: type) -> Any:
        """An array for each of `all_blocks`, as one lazy array."""

"""The coordinates of places, read a run at a time so that many are never copied whole."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from peakcore._base.rows import gather, means_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

RUN = 4096


class Coordinates(NamedTuple):
    points: Matrix
    rows: Indices  # of each place

    def at(self, places: Indices, team: Team) -> Floats:
        return gather(self.points, self.rows[places], team)

    def means(self, labels: Indices, weights: Floats) -> Floats:
        return means_by(labels, self.points, weights, self.rows)


def in_runs(
    function: Callable[[Indices], Floats], items: Indices, dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    """function(items), which treats each item by itself."""
    first = function(items[:RUN])
    found = np.empty((len(items), *first.shape[1:]), dtype)
    found[:RUN] = first
    for start in range(RUN, len(items), RUN):
        found[start : start + RUN] = function(items[start : start + RUN])
    return found

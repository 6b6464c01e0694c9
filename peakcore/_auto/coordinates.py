"""The coordinates of places, read a few at a time so that many are never copied whole."""

from typing import NamedTuple

from peakcore._base.rows import gather, means_by
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix


class Coordinates(NamedTuple):
    points: Matrix
    rows: Indices  # of each place

    def at(self, places: Indices, team: Team) -> Floats:
        return gather(self.points, self.rows[places], team)

    def means(self, labels: Indices, weights: Floats) -> Floats:
        return means_by(labels, self.points, weights, self.rows)

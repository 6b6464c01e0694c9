"""Chiu's loop: pick the highest potential, revise, and repeat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag, real_number, whole_number
from peakcore._kde.cloud import Cloud
from peakcore._kde.paths import Bounds, Tightener, upper_bounds
from peakcore._peaks.picker import Picker

# How many sites are worth tightening at once, by looseness: exactly, and on the float32 tiles.
LEAST_BATCH = {1: 2, 2: 64}
MOST_BATCH = 4096


@dataclass(frozen=True)
class Rules:
    n_clusters: int | None
    squash: float
    accept: float
    reject: float
    polish: bool


USUAL_RULES = Rules(None, 1.25, 0.5, 0.15, False)


class Picks(NamedTuple):
    rows: Indices
    centers: Floats
    heights: Floats

    def among(self, rows: Indices) -> "Picks":
        """For sites that stand for these rows."""
        return self._replace(rows=rows[self.rows])

    def extended(self, rows: Indices, centers: Floats) -> "Picks":
        """With further centres, of height 0."""
        heights = np.append(self.heights, np.zeros(len(rows)))
        return Picks(np.append(self.rows, rows), np.vstack([self.centers, centers]), heights)


def checked_rules(
    n_clusters: object, squash: object, accept: object, reject: object, polish: object
) -> Rules:
    rules = Rules(
        None if n_clusters is None else whole_number("n_clusters", n_clusters),
        real_number("squash", squash, 1e-6, 1e6),
        real_number("accept", accept, 0, 1),
        real_number("reject", reject, 0, 1),
        flag("polish", polish),
    )
    if rules.reject > rules.accept:
        raise ValueError(f"reject ({reject}) must not be above accept ({accept})")
    return rules


class Picking:
    """A picker, and the steps that tighten its bounds, of which the last is exact."""

    def __init__(
        self, cloud: Cloud, bounds: Floats, tighteners: list[Tightener], rules: Rules, team: Team
    ) -> None:
        self.cloud, self.tighteners, self.team = cloud, tighteners, team
        self.picker = Picker(cloud, bounds, len(tighteners), rules, team)
        self.batches, self.counts = dict(LEAST_BATCH), dict.fromkeys(LEAST_BATCH, -1)

    def tighten(self, looseness: int, most: int = MOST_BATCH) -> Indices:
        """Tighten a batch of the leading sites of this looseness, and return them."""
        batch, gained = self.batches[looseness], self.picker.count - self.counts[looseness]
        # Batches grow while one centre needs several, or while most sites become centres.
        batch = 2 * batch if not gained or gained > max(1, batch // 4) else batch // 2
        batch = max(min(batch, most), LEAST_BATCH[looseness])
        self.batches[looseness], self.counts[looseness] = batch, self.picker.count
        sites = self.picker.leading(batch, looseness)
        bounds = self.tighteners[-looseness](self.cloud.points[self.cloud.order[sites]], self.team)
        self.picker.tighten(sites, bounds, looseness - 1)
        return sites


def pick(cloud: Cloud, rules: Rules, team: Team, start: Bounds | None = None) -> Picks:
    """The exact centres, as rows of the cloud's points."""
    picking = Picking(cloud, *(start or upper_bounds(cloud, team)), rules, team)
    while picking.picker.advance():
        picking.tighten(picking.picker.blocking)
    return Picks(*picking.picker.chosen())

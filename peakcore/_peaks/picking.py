"""Chiu's loop: pick the highest potential, revise, and repeat."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from peakcore._base import costs
from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag, real_number, whole_number
from peakcore._kde.paths import KDE, Bounds, Tightener, close_sums, upper_bounds
from peakcore._kde.planner import MOST_COLUMNS
from peakcore._peaks.picker import Picker
from peakcore._peaks.revision import TIE

# How many sites are worth tightening at once: exactly, and on the tiles.
LEAST_EXACT, LEAST_BATCH = 2, 64
MOST_BATCH = 4096
# Once so many sites, and one in 8, have been summed alone, summing all at once is cheaper.
LEAST_PLATEAU = 256
# After this many centres, and at each doubling, the picking is checked for being dense: for centres
# whose potential is under LONELY mean weights. It then goes on in rounds.
FIRST_LOOK, LONELY, ROUND = 32, 2.5, 384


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

    def among(self, rows: Indices) -> Picks:
        """For sites that stand for these rows."""
        return self._replace(rows=rows[self.rows])

    def extended(self, rows: Indices, centers: Floats) -> Picks:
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
        self,
        kde: KDE,
        bounds: Floats,
        tighteners: list[Tightener],
        rules: Rules,
        team: Team,
    ) -> None:
        self.kde, self.tighteners, self.team = kde, tighteners, team
        self.picker = Picker(kde, bounds, len(tighteners), rules, team)
        self.batches, self.counts = [0] * (len(tighteners) + 1), [-1] * (len(tighteners) + 1)

    def tighten(self, looseness: int) -> Indices:
        """Tighten a batch of the leading sites of this looseness, and return them."""
        batch, gained = self.batches[looseness], self.picker.count - self.counts[looseness]
        # Batches grow while one centre needs several, or while most sites become centres.
        batch = 2 * batch if not gained or gained > max(1, batch // 4) else batch // 2
        batch = max(min(batch, MOST_BATCH), LEAST_BATCH if looseness > 1 else LEAST_EXACT)
        self.batches[looseness], self.counts[looseness] = batch, self.picker.count
        sites = self.picker.leading(batch, looseness)
        points = gather(self.kde.points, self.kde.order[sites], self.team)
        bounds = self.tighteners[-looseness](points, self.team)
        self.picker.tighten(sites, bounds, looseness - 1)
        return sites


def pick(kde: KDE, rules: Rules, team: Team, start: Bounds | None = None) -> Picks:
    """The exact centres, as rows of the KDE's points."""
    picking = Picking(kde, *(start or upper_bounds(kde, team)), rules, team)
    picker, can_regroup, n_summed = picking.picker, start is None, 0
    potentials = cache(lambda: close_sums(kde, None, TIE / 10, team))
    while not picker.done:
        until = 2 * picker.count + FIRST_LOOK
        while picker.advance(until):
            n_summed += (picker.blocking == 1) * len(picking.tighten(picker.blocking))
            if can_regroup and kde.d > MOST_COLUMNS and n_summed > max(kde.n / 8, LEAST_PLATEAU):
                picker.settle(potentials()[kde.order])
        if (
            can_regroup
            and not picker.done
            and costs.prefers("dense_picking", _is_dense(picking, rules))
        ):
            _pick_in_rounds(picker, potentials())
    return Picks(*picker.chosen())


def _is_dense(picking: Picking, rules: Rules) -> bool:
    """Whether most rows are becoming centres, and each of those touches most leaves."""
    kde, revision = picking.kde, picking.picker.revision
    if kde.n < 4 * ROUND or (rules.n_clusters or kde.n) < kde.n / 8:
        return False
    lonely = picking.picker.chosen()[2][-1] < LONELY * kde.total_weight / kde.n
    return bool(lonely) and kde.d > MOST_COLUMNS and 4 * revision.close_share() > 1


def _pick_in_rounds(picker: Picker, potentials: Floats) -> None:
    """Then nearly all potentials are needed, and nearly all revising can be done on threads."""
    while not picker.done:
        picker.regroup(potentials)
        picker.advance(picker.count + ROUND)

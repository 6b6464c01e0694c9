"""Chooses the cheapest way to bound or to sum a KDE's potentials."""

import math
from collections.abc import Callable

import numpy as np

from peakcore._base import costs
from peakcore._base.samples import thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.metric import MetricKDE
from peakcore._kde.pca_bound import useful_pca_bound
from peakcore._kde.planner import MOST_COLUMNS, ROUNDOFF, Planner
from peakcore._kde.tiles import IntegerTiles, Tiles
from peakcore._kde.weighted import WeightedKDE

type KDE = WeightedKDE | MetricKDE
type Tightener = Callable[[Floats, Team], Floats]
# An upper bound for each site, and the steps that tighten it, of which the last is exact.
type Bounds = tuple[Floats, list[Tightener]]

# Against so few points, or in so few columns for other targets, direct sums are the fastest.
FEW_POINTS, FEW_COLUMNS = 100, 7
# Among fewer, tightening the bounds from integers takes as long as they save.
MANY_POINTS = 15_000
# A plateau is this share of a sample of so many rows, all within this depth of the highest.
PLATEAU_SHARE, PLATEAU_SAMPLE, PLATEAU_DEPTH = 0.04, 384, 0.04
# A float32 bound that is looser than this share would leave too many rows to sum exactly.
LOOSEST = 0.2
# Kernels below 2^-VANISHING_BITS are under the 1e-300 that `potentials` allows.
VANISHING_BITS = 1100


def upper_bounds(kde: KDE, team: Team) -> Bounds:
    if isinstance(kde, MetricKDE):
        team.expect(0.9, kde.n**2 * kde.pair_cost())
        return kde.at(kde.points, team), [kde.potentials] if kde.space.screens else []
    if costs.prefers("direct_sums", kde.n <= FEW_POINTS):
        return kde.potentials(kde.points[kde.order], team), []
    tiles = Tiles(kde, single=True)
    peak = kde.weights.max()
    if costs.prefers("mesh", _dense_cost(tiles) > costs.WORTH_PLANNING):
        planner = Planner(kde, tiles, team)
        if (bounds := planner.upper_bounds()) is not None:
            return bounds, [kde.potentials]
        peak = max(peak, planner.potentials.max())

    if not costs.prefers("float32_tiles", tiles.suit(LOOSEST, team)):
        return _all_pairs(Tiles(kde), 1e-6 * kde.weights.min(), team), [kde.potentials]
    is_rough = costs.prefers("integer_tiles", _integers_pay(kde, team))
    if (projected := useful_pca_bound(kde, _dense_cost(tiles), is_rough, team)) is not None:
        first = IntegerTiles(projected, team) if is_rough else Tiles(projected, single=True)
        bounds = np.empty(kde.n)
        bounds[projected.order] = _all_pairs(first, 0.3 * peak, team)
        return bounds[kde.order], [tiles.at, kde.potentials]
    if is_rough:
        return _all_pairs(IntegerTiles(kde, team), 0.02 * peak, team), [tiles.at, kde.potentials]
    return _all_pairs(tiles, 0.02 * peak, team), [kde.potentials]


def _integers_pay(kde: WeightedKDE, team: Team) -> bool:
    """Their bounds leave all rows of a plateau at the top to be summed again."""
    if kde.n < MANY_POINTS or not IntegerTiles(kde, team).are_close:
        return False
    rows = thinned(kde.order, PLATEAU_SAMPLE)
    sample = kde.among(rows, kde.weights[rows], team)
    others = sample.potentials(sample.points, team) - sample.weights
    potentials = sample.weights + others * (kde.total_weight / sample.total_weight)
    # Where most rows stand alone, the plateau is theirs, however high a few others rise.
    is_sparse = np.median(potentials / sample.weights) < 1 + PLATEAU_DEPTH and (
        potentials.max() < 10 * sample.weights.mean()
    )
    on_top = np.mean(potentials > (1 - PLATEAU_DEPTH) * potentials.max())
    return not is_sparse and bool(on_top < PLATEAU_SHARE)


def close_sums(kde: KDE, targets: Floats | None, rtol: float, team: Team) -> Floats:
    """The potentials at the targets, or at the KDE's points for None, each within `rtol`."""
    at = kde.points if targets is None else targets
    if isinstance(kde, MetricKDE):
        team.expect(0.9, len(at) * kde.n * kde.pair_cost())
        return kde.potentials(at, team) if rtol < 1e-10 else kde.close_sums(at, team)
    if (
        kde.is_curved
        or rtol < 1e-13
        or costs.prefers("direct_sums", min(kde.n, len(at)) <= FEW_POINTS)
    ):
        return _direct(kde, at, team)
    tiles = Tiles(kde, close=True)
    if costs.prefers("mesh", _dense_cost(tiles) * len(at) / kde.n > costs.WORTH_PLANNING):
        sums = Planner(kde, tiles, team, targets).close_sums(rtol)
        if sums is not None:
            return sums

    # A sum over tiles adds one term for each, and equal terms err linearly.
    if (kde.n / 128 + 256) * ROUNDOFF > rtol / 4 or not tiles.suit(rtol / 2, team, targets):
        return _direct(kde, at, team)
    if targets is None:
        sums, slack = np.empty(kde.n), rtol / 4 * kde.weights.min()
        sums[kde.order] = _all_pairs(tiles, slack, team)
        bits = min(math.log2(kde.total_weight) - math.log2(slack or 5e-324), VANISHING_BITS)
    elif costs.prefers("direct_sums", kde.d <= FEW_COLUMNS):
        return _direct(kde, at, team)
    else:
        team.expect(1, len(at) * kde.n * tiles.pair_cost())
        sums, bits = tiles.at(targets, team), VANISHING_BITS
    if len(far := tiles.imprecise(at, rtol / 2, bits, team)):
        sums[far] = kde.potentials(at[far], team)
    return sums


def bounds_at(kde: WeightedKDE, targets: Floats, team: Team) -> Floats:
    """An upper bound on the potential at each target."""
    tiles = Tiles(kde, single=True)
    if kde.d > MOST_COLUMNS and tiles.suit(0.01, team, targets):
        return tiles.at(targets, team)
    return close_sums(kde, targets, 1e-7, team) * (1 + 2e-7) + 1e-300


def _dense_cost(tiles: Tiles) -> float:
    return tiles.kde.n**2 * tiles.pair_cost() / 2


def _all_pairs(tiles: Tiles, slack: float, team: Team) -> Floats:
    team.expect(0.9, _dense_cost(tiles))
    return tiles.at_sites(max(slack, 5e-324), team)


def _direct(kde: WeightedKDE, targets: Floats, team: Team) -> Floats:
    team.expect(0.9, len(targets) * kde.n * kde.pair_cost())
    return kde.potentials(targets, team)

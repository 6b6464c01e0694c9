"""Mean shift with a flat kernel (Comaniciu and Meer, 2002), as scikit-learn defines it."""

import numpy as np

from peakcore._base import costs
from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.samples import distinct_rows, even_sample
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.space import Space
from peakcore._metrics.traits import SQUARED
from peakcore._peaks.climbing import first_in_cell, firsts_within

# As shares of the bandwidth: a last step, and what is only rounding.
ARRIVED, ROUNDING = 1e-3, 1e-10
QUANTILE, MOST_PAIRS, PAIRS_AT_ONCE = 0.3, 400_000_000, 100_000


def usual_bandwidth(X: Matrix, team: Team) -> float:
    """The mean distance within which a row has 30 % of the rows: from all, or from a sample."""
    rows, weights = distinct_rows(X, None, team)
    if len(rows) * len(X) > MOST_PAIRS:
        places, weights = even_sample(weights, max(MOST_PAIRS // len(X), 256))
        rows = rows[places]
    space, rank = Space(X, SQUARED), max(int(len(X) * QUANTILE), 1) - 1
    step = max(PAIRS_AT_ONCE // len(X), 16)

    def reaches(i: int) -> Floats:
        squares = pairwise(
            gather(X, rows[i * step : (i + 1) * step], alone := Team(1)), space, alone
        )
        squares.partition(rank, axis=1)
        return np.sqrt(squares[:, rank])

    cost = costs.stored_pairs(len(rows) * len(X), space.exact_cost)
    found = np.concatenate(team.map(reaches, -(-len(rows) // step), cost))
    return float(np.average(found, weights=weights))


def bin_seeds(X: Matrix, size: float, least_rows: int, team: Team) -> Matrix:
    """The nodes of a grid that enough rows are nearest to, or all rows if none share one."""
    if not size:
        return X
    cells = np.rint(X / size)
    rows, counts = distinct_rows(cells, None, team)
    rows = rows[counts >= least_rows]
    return X if len(rows) == len(X) else cells[rows].astype(np.float64) * size


def flat_modes(
    X: Matrix, seeds: Matrix, bandwidth: float, max_iter: int, team: Team
) -> tuple[Floats, int]:
    """The centres, the most crowded first, and the most steps that any seed took."""
    rows, weights = distinct_rows(X, None, team)
    kde = WeightedKDE(gather(X, rows, team), weights, np.ones(X.shape[1]), team)
    here, ends, n_iter = gather(seeds, distinct_rows(seeds, None, team)[0], team), [], -1
    team.expect(1, 5 * len(here) * kde.n * kde.pair_cost())
    while len(here):
        sums, n_iter = kde.flat_sums(here, bandwidth**2, team), n_iter + 1
        here, sums = here[sums[:, 0] > 0], sums[sums[:, 0] > 0]
        here = here + (shifts := sums[:, 1:] / sums[:, :1])
        stops = (np.linalg.norm(shifts, axis=1) <= ARRIVED * bandwidth) | (n_iter == max_iter)
        ends.append(np.column_stack([sums[stops, 0], here[stops]]))
        if len(here := here[~stops]):
            here = here[np.unique(first_in_cell(here, 1 / (ROUNDING * bandwidth), team))]
    if not sum(map(len, ends)):
        raise ValueError(
            f"No point was within bandwidth={bandwidth:f} of any seed; use other seeds, or a larger"
            " bandwidth"
        )
    found = np.vstack(ends)
    centers = found[sort_rows(found, None, team)[0][::-1], 1:]
    return centers[np.unique(firsts_within(centers, kde.scale, bandwidth, team))], n_iter

"""Mean shift (Fukunaga and Hostetler, 1975) on the Gaussian potential."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.results import Result, result
from peakcore._base.rows import gather
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arrays import Shifts, read, read_like, unshifted
from peakcore._inputs.names import Names
from peakcore._inputs.weights import read_summable_weights
from peakcore._kde.shifts import shift_sums
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.gaps import equal_points
from peakcore._neighbors.search import nearest_labels
from peakcore._peaks.climbing import SAME_SUMMIT, climb, firsts_within
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.narrowing import narrowed
from peakcore._peaks.picking import USUAL_RULES
from peakcore._peaks.scaling import Radius, Widths, is_automatic
from peakcore._peaks.subtractive import subtractive

# In radii. Paths go on as one once they share a cell, and take exact steps once theirs are short.
CELL, NEARLY_THERE = 1e-3, 1e-5


@result
class Modes(Result):
    """The summits of the potential, and the rows that climb to each.

    Attributes
    ----------
    centers : (k, d) array of the summits, the highest first.
    heights : (k,) array of the potential there.
    labels : (n,) array of the summit that each row climbs to.
    radius, sigma : (d,) arrays of the kernel's width, as a share of each range and in its units.
    """

    centers: Floats
    heights: Floats
    labels: Indices
    radius: Floats
    sigma: Floats
    _names: Names
    _shifts: Shifts
    _shifted_centers: Floats
    _scale: Floats
    _points: Floats
    _weights: Floats
    _point_labels: Indices

    def __repr__(self) -> str:
        k, d = self.centers.shape
        return f"Modes({k} summits, {len(self.labels)} rows, {d} columns)"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with the summit that it climbs to, or the nearest if it feels no slope."""
        with Team(n_threads) as team:
            rows = read_like(X, len(self._scale), self._names, self._shifts, team)
            kde = WeightedKDE(self._points, self._weights, self._scale, team)
            return _followed(rows, kde, self._point_labels, self._shifted_centers, team)


@documented(subtractive)
def mean_shift(
    X: object,
    radius: Radius = "auto",
    *,
    sigma: ArrayLike | None = None,
    bounds: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Modes:
    """Let every row climb the potential, and label it by the summit that it reaches.

    Parameters
    ----------
    X : array or table of numbers, (n, d)

    Returns
    -------
    Modes
        With `centers`, their `heights`, `labels` and `predict`.

    References
    ----------
    Fukunaga and Hostetler (1975). The estimation of the gradient of a density function, with
    applications in pattern recognition. IEEE Transactions on Information Theory 21(1).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.mean_shift([0, 1, 2, 10, 11], sigma=1.5).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    with Team(n_threads, progress, "mean_shift") as team:
        data = read(X, team)
        sample_weight = read_summable_weights(sample_weight, data.values, team)
        problem = InMemoryPeaks(data, radius, sigma, bounds, sample_weight, USUAL_RULES, team)
        kde, widths = problem.kde, problem.widths
        assert isinstance(kde, WeightedKDE)
        if is_automatic(radius, sigma) and sigma is None:
            share, kde = narrowed(problem, team)
            widths = Widths(widths.radius * share, widths.sigma * share, kde.scale)
        team.expect(0.9, 10 * kde.n**2 * kde.pair_cost())
        ends, places = _ends(kde.points, kde, team)
        firsts, summits = np.unique(
            firsts_within(ends, kde.scale, SAME_SUMMIT, team), return_inverse=True
        )
        heights = kde.potentials(ends[firsts], team)
        order = np.argsort(-(heights / heights.max()).round(10), kind="stable")
        centers, point_labels = ends[firsts[order]], order.argsort()[summits][places]
        labels = np.full(len(data.values), -1)
        labels[problem.sorted_rows] = point_labels[problem.is_first.cumsum() - 1]
        if bounds is not None:
            labels[(dense(problem.clipped) != data.values).any(axis=1)] = -1
        if len(rest := np.flatnonzero(labels < 0)):
            labels[rest] = _followed(data.values[rest], kde, point_labels, centers, team)
    return Modes(
        centers=unshifted(centers, data.shifts),
        heights=heights[order],
        labels=labels,
        radius=widths.radius,
        sigma=widths.sigma,
        _names=data.names,
        _shifts=data.shifts,
        _shifted_centers=centers,
        _scale=kde.scale,
        _points=kde.points,
        _weights=kde.weights,
        _point_labels=point_labels,
    )


def _ends(starts: Floats, kde: WeightedKDE, team: Team) -> tuple[Floats, Indices]:
    sums = shift_sums(kde, len(starts), team)
    near, places = climb(starts, sums, kde.scale, team, NEARLY_THERE, CELL)
    exact = partial(kde.sums, width=1 + kde.d, team=team)
    kept, nearer = np.unique(firsts_within(near, kde.scale, CELL, team), return_inverse=True)
    ends, last = climb(near[kept], exact, kde.scale, team, cell=CELL)
    return ends, last[nearer][places]


def _followed(
    rows: Matrix, kde: WeightedKDE, point_labels: Indices, centers: Floats, team: Team
) -> Indices:
    """A row that equals a fitted point has climbed already."""
    labels = np.append(point_labels, -1)[equal_points(rows, kde.points, team)]
    if len(new := np.flatnonzero(labels < 0)):
        ends, places = _ends(gather(rows, new, team), kde, team)
        labels[new] = nearest_labels(ends, centers, kde.scale, team)[places]
    return labels

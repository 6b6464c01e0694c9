"""How well each cluster comes back when the rows are drawn again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from peakcore._base.docstrings import documented
from peakcore._base.grouping import occurring_pairs, sums_by
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import Seed, generator, whole_number
from peakcore._inputs.labels import read_labels
from peakcore._inputs.tables import as_array, as_table, require_cells


@documented()
def stability(
    X: Any,
    fit: Callable[[Any], object],
    *,
    n_resamples: int = 20,
    random_state: Seed = 0,
    progress: Progress = None,
) -> Floats:
    """Score each cluster from 0 to 1 by how well it comes back in fits of resampled rows.

    The score is the mean of its best Jaccard overlap with a cluster of each such fit. Above 0.85 a
    cluster is firm; under 0.6 it is an accident of the sample.

    Parameters
    ----------
    X : array, sparse matrix or table, (n, d)
    fit : callable
        From some rows of X to a result or labels. If it needs more of each row, such as a weight,
        pass the row numbers as X.
    n_resamples : int
        Each holds the rows of a bootstrap sample, once each, which is about 63 % of them.

    Returns
    -------
    (k,) array
        For the clusters of ``fit(X)``, in the order of their labels and without the noise.

    References
    ----------
    Hennig (2007). Cluster-wise assessment of cluster stability. Computational Statistics and Data
    Analysis 52(1).

    Examples
    --------
    >>> import peakcore as pc
    >>> X = [*range(10), *range(100, 110)]
    >>> pc.stability(X, lambda rows: pc.kmeans(rows, 2)).tolist()
    [1.0, 1.0]
    """
    if not callable(fit):
        raise TypeError(f"fit must be a function from rows to a result or labels, not {fit!r}")
    n_resamples, rng = whole_number("n_resamples", n_resamples), generator(random_state)
    n, take = _row_taker(X)
    require_cells("X", n, 1)
    with Team(1, progress, "stability") as team:
        names, codes = read_labels(fit(X), n)
        overlaps = np.empty((n_resamples, len(names)))
        team.expect(1, n_resamples)
        for found in overlaps:
            rows = np.flatnonzero(np.bincount(rng.integers(n, size=n)))
            again = read_labels(fit(take(rows)), len(rows))[1]
            found[:] = best_overlaps(codes[rows], again, np.ones(len(rows)), len(names))
            team.credit(1)
    # A resample that holds no row of a cluster says nothing about it.
    counts = np.count_nonzero(overlaps >= 0, axis=0)
    unknown = np.full(len(names), np.nan)
    return np.divide(np.nansum(overlaps, axis=0), counts, out=unknown, where=counts > 0)


def best_overlaps(codes: Indices, others: Indices, weights: Floats, k: int) -> Floats:
    """For each of k clusters, its largest Jaccard index with another one; NaN if it has no row."""
    sizes, other_sizes = sums_by(codes + 1, weights, k + 1)[1:], sums_by(others + 1, weights)[1:]
    both = (codes >= 0) & (others >= 0)
    own, other, shared = occurring_pairs(codes[both], others[both], weights[both])
    best = np.zeros(k)
    np.maximum.at(best, own, shared / (sizes[own] + other_sizes[other] - shared))
    return np.where(sizes > 0, best.clip(max=1), np.nan)


def _row_taker(X: Any) -> tuple[int, Callable[[Indices], object]]:
    """The number of rows, and what takes some of them in the form that X has."""
    if hasattr(X, "tocsr"):
        return X.shape[0], X.tocsr().__getitem__
    if (table := as_table(X)) is not None:
        return len(table), lambda rows: table.frame[rows].to_native()
    array = as_array(X, "X")
    return len(array), array.__getitem__

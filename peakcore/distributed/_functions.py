"""The functions, on Dask."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

import peakcore
from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import Seed, flag, real_number, whole_limit, whole_number
from peakcore._inputs.arrays import read_like
from peakcore._inputs.blocks import Block
from peakcore._inputs.weights import require_summable
from peakcore._kmeans.blocked import BlockedKMeans, row_bytes
from peakcore._kmeans.centroids import Centroids
from peakcore._kmeans.kmeans import Start, best_fit, centroids
from peakcore._metrics.spaces import zero_rows
from peakcore._neighbors.predicting import nearest_in_block
from peakcore._peaks.blocked import BlockedPeaks
from peakcore._peaks.driver import find_peaks
from peakcore._peaks.picking import USUAL_RULES, Rules, checked_rules
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import Radius, read_bounds
from peakcore.distributed._blocks import DaskRows
from peakcore.distributed._chunks import chunks_of

ON_DASK = """
Parameters
----------
X : Dask array or data frame of numbers, (n, d)
n_threads : int
    For each task; 1 by default.
"""


@documented(peakcore.kmeans, ON_DASK)
def kmeans(
    X: Any,
    n_clusters: int,
    *,
    init: Start | ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 1e-4,
    polish: bool = False,
    spherical: bool = False,
    random_state: Seed = 0,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Centroids:
    """k-means on a Dask array or data frame. The result's `labels` is a lazy Dask array.

    From given centres, the result is the one in memory. A named `init` works on a sample, so it
    starts elsewhere.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> X = da.from_array([2, 4, 10, 12, 3, 20, 30, 11, 25], chunks=4)
    >>> distributed.kmeans(X, 2, init=[2, 4]).labels.compute().tolist()
    [0, 0, 0, 0, 0, 1, 1, 0, 1]
    """
    k, polish = whole_number("n_clusters", n_clusters), flag("polish", polish)
    spherical = flag("spherical", spherical)
    max_iter, tol = whole_limit("max_iter", max_iter), real_number("tol", tol)
    with Team(n_threads, progress, "distributed.kmeans") as team:
        chunks = chunks_of(X, "X", shift=not spherical)
        room = row_bytes(chunks.like.values.shape[1], k)
        rows = DaskRows(chunks, sample_weight, team, room, spherical=spherical)
        require_summable(np.stack([rows.lo, rows.hi]), rows.total_weight, rows.n, team)
        problem = BlockedKMeans(spherical, max_iter, tol, team, rows)
        fit = best_fit(problem, rows.like, k, init, n_init, random_state, polish)
    fit = fit._replace(
        labels=rows.labels(_nearest_direction if spherical else nearest_in_block, fit.centers)
    )
    return _travelling_light(centroids(fit, rows.like, spherical), "predict")


@documented(peakcore.subtractive, ON_DASK)
def subtractive(
    X: Any,
    radius: Radius = "auto",
    *,
    sigma: ArrayLike | None = None,
    n_clusters: int | None = None,
    squash: float = 1.25,
    accept: float = 0.5,
    reject: float = 0.15,
    bounds: ArrayLike | None = None,
    polish: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Subtractive clustering on a Dask array or data frame, with the centres found in memory.

    The result's `labels` is a lazy Dask array.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> distributed.subtractive(da.from_array([0, 1, 2, 10, 11, 12], chunks=4), 0.5).indices
    array([1, 4])
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    with Team(n_threads, progress, "distributed.subtractive") as team:
        problem = _peak_problem(X, radius, sigma, bounds, sample_weight, rules, team)
        peaks = find_peaks(problem, rules, problem.select_exactly)
    return _travelling_light(peaks, "predict", "memberships")


@documented(peakcore.quick_mountain, ON_DASK)
def quick_mountain(
    X: Any,
    radius: Radius = "auto",
    *,
    depth: int | None = None,
    refine: bool = True,
    sigma: ArrayLike | None = None,
    n_clusters: int | None = None,
    squash: float = 1.25,
    accept: float = 0.5,
    reject: float = 0.15,
    bounds: ArrayLike | None = None,
    polish: bool = False,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Nearly the centres of subtractive clustering, on a Dask array or data frame.

    The result's `labels` is a lazy Dask array. `refine=False` is refused.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> distributed.quick_mountain(da.from_array([0, 1, 2, 10, 11, 12], chunks=4), 0.5).indices
    array([1, 4])
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    if not flag("refine", refine):
        raise ValueError("refine=False is not supported on Dask: its Ptree would move every row")
    with Team(n_threads, progress, "distributed.quick_mountain") as team:
        problem = _peak_problem(X, radius, sigma, bounds, sample_weight, rules, team)
        peaks = find_peaks(problem, rules, partial(problem.select_quickly, depth=depth))
    return _travelling_light(peaks, "predict", "memberships")


@documented(peakcore.potentials, ON_DASK)
def potentials(
    X: Any,
    radius: Radius = "auto",
    *,
    sigma: ArrayLike | None = None,
    bounds: ArrayLike | None = None,
    at: Any = None,
    rtol: float = 1e-9,
    sample_weight: Any = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """Sum the Gaussians that stand on the rows of a Dask array or data frame.

    The sums are a lazy Dask array. `at` may be in memory or on Dask.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> distributed.potentials(da.from_array([0, 0, 1], chunks=2), sigma=1).compute().round(3)
    array([2.607, 2.607, 2.213])
    """
    rtol = real_number("rtol", rtol, 0, 1)
    with Team(n_threads, progress, "distributed.potentials") as team:
        problem = _peak_problem(X, radius, sigma, bounds, sample_weight, USUAL_RULES, team)
        like, targets = problem.data, problem.rows
        if at is not None:
            if not dask.is_dask_collection(at):
                at = da.from_array(read_like(at, targets.d, like.names, like.shifts, team, "at"))
                like = replace(like, shifts=None)
            targets = DaskRows(
                chunks_of(at, "at", shift=False), None, team, 0, name="at", like=like
            )
    return problem.potentials(targets, rtol)


def _peak_problem(
    X: Any,
    radius: object,
    sigma: object,
    bounds: object,
    sample_weight: object,
    rules: Rules,
    team: Team,
) -> BlockedPeaks:
    chunks = chunks_of(X, "X", shift=True)
    box = None if bounds is None else read_bounds(bounds, chunks.like, team)
    room = BlockedPeaks.row_bytes(chunks.like.values.shape[1])
    rows = DaskRows(chunks, sample_weight, team, room, box=box)
    return BlockedPeaks(rows, radius=radius, sigma=sigma, rules=rules)


def _nearest_direction(block: Block, centers: Floats) -> Indices:
    return np.where(zero_rows(block.values), 0, nearest_in_block(block, centers))


def _travelling_light[R: (Centroids, Peaks)](result: R, *methods: str) -> R:
    """Pickling a result computes its labels, so a method that is sent to workers goes without."""
    unlabelled = replace(result, labels=np.empty(0, np.intp))
    vars(result).update({name: getattr(unlabelled, name) for name in methods})
    return result

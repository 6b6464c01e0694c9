"""The peak methods on Dask."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import Floats, Indices, enough_rows, flag, real_number
from peakcore._base.inputs import read_like
from peakcore._base.lookup import locate
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._peaks.climbing import on_summits
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.picking import USUAL_RULES, Picks, Rules, checked_rules
from peakcore._peaks.pilot import MOST_COLUMNS
from peakcore._peaks.ptree import checked_depth
from peakcore._peaks.radius import MOST_SAMPLE, ROWS_A_SAMPLE, sample_size
from peakcore._peaks.refined import exact_is_as_cheap, leaf_sample, resolving_depth
from peakcore._peaks.result import Peaks, peaks
from peakcore._peaks.scaling import Radius, Widths, bell_widths, read_bounds
from peakcore._space.search import nearest_rows
from peakcore.distributed import _bells as bells
from peakcore.distributed._contest import Pool, contest
from peakcore.distributed._reading import Block, chunks_of
from peakcore.distributed._rows import Rows
from peakcore.distributed._samples import (
    Entrants,
    Sample,
    count_distinct,
    distinct,
    first_distinct,
    leaders,
    sample_by_position,
    sample_in_order,
)
from peakcore.distributed._spread import Spread

FIRST_SAMPLE = 4096
# The sample that the leaves of `quick_mountain` are cut from.
SAMPLE_ROWS, SAMPLE_VALUES = 1 << 17, 1 << 22
# Among this many rows, its last rounds would move the centres by less than this many radii.
CROWDED, SLACK = 1 << 22, 0.01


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
    """`peakcore.subtractive` on a Dask array or data frame, with the same centres.

    `labels` is a lazy Dask array. `n_threads` is for each task, and 1 by default.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> distributed.subtractive(da.from_array([0, 1, 2, 10, 11, 12], chunks=4), 0.5).indices
    array([1, 4])
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    with Team(n_threads, progress, "distributed.subtractive") as team:
        rows, widths = _survey(X, radius, sigma, bounds, sample_weight, rules, team)
        sample = Cloud(*sample_by_position(rows, FIRST_SAMPLE), widths.scale, team)
        pool = Pool.from_sample(rows, sample, rules, exact=True)
        picks = contest(pool, _mesh_bounds(pool) or _pair_bounds(pool), rules, sure=True)
        return _finish(rows, widths, picks, rules)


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
    """`peakcore.quick_mountain` on a Dask array or data frame; `refine=False` is refused.

    `labels` is a lazy Dask array. `n_threads` is for each task, and 1 by default.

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
        rows, widths = _survey(X, radius, sigma, bounds, sample_weight, rules, team)
        depth = None if depth is None else checked_depth(depth, rows.n)
        size = max(min(SAMPLE_ROWS, SAMPLE_VALUES // rows.d), 2 ** (depth or 0))
        sample = Cloud(*sample_by_position(rows, size), widths.scale, team)
        depth = resolving_depth(sample, team) if depth is None else depth
        leaves = leaf_sample(sample, depth, team)[1]
        short = exact_is_as_cheap(rows.n, depth)
        narrow = int(np.count_nonzero(widths.scale)) <= MOST_COLUMNS
        pool = Pool.from_sample(rows, leaves, rules, exact=short or narrow)
        proven = _mesh_bounds(pool) or (_pair_bounds(pool) if short else None)
        if proven:
            picks = contest(pool, proven, rules, sure=True, slack=SLACK * (rows.n > CROWDED))
        else:
            picks = contest(pool, _estimates(pool, leaves, depth), rules, sure=False)
        return _finish(rows, widths, picks, rules, pool.points, depth)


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
    """`peakcore.potentials` on a Dask array or data frame, as a lazy Dask array.

    `at` may be in memory or on Dask. `n_threads` is for each task, and 1 by default.

    Examples
    --------
    >>> import dask.array as da
    >>> from peakcore import distributed
    >>> distributed.potentials(da.from_array([0, 0, 1], chunks=2), sigma=1).compute().round(3)
    array([2.607, 2.607, 2.213])
    """
    rtol = real_number("rtol", rtol, 0, 1)
    with Team(n_threads, progress, "distributed.potentials") as team:
        rows, widths = _survey(X, radius, sigma, bounds, sample_weight, USUAL_RULES, team)
        like, targets = rows.like, rows
        if at is not None:
            if not dask.is_dask_collection(at):
                at = da.from_array(read_like(at, rows.d, like.names, like.shifts, team, "at"))
                like = replace(like, shifts=None)
            targets = Rows(chunks_of(at, "at", shift=False), None, team, 0, name="at", like=like)
    found = bells.over_pairs(rows.blocks, targets.clipped, bells.pair_sums, widths.scale, rtol)
    return targets.per_row(found, np.float64)


def _survey(
    X: Any,
    radius: object,
    sigma: object,
    bounds: object,
    sample_weight: object,
    rules: Rules,
    team: Team,
) -> tuple[Rows, Widths]:
    chunks = chunks_of(X, "X", shift=True)
    box = None if bounds is None else read_bounds(bounds, chunks.like, team)
    row_bytes = 24 * chunks.like.values.shape[1] + 48
    rows = Rows(chunks, sample_weight, team, row_bytes, box=box)
    team.expect(1, 30 * rows.n * rows.d)
    if rules.n_clusters is not None:
        enough_rows(rules.n_clusters, count_distinct(rows, rules.n_clusters))

    def sample() -> Sample:
        n_distinct = count_distinct(rows, MOST_SAMPLE * ROWS_A_SAMPLE)
        size = sample_size(n_distinct)
        return sample_in_order(rows, size) if n_distinct > size else first_distinct(rows, size)

    return rows, bell_widths(radius, sigma, rows.lo, rows.hi, rows.like.shifts, sample, rules, team)


def _mesh_bounds(pool: Pool) -> Spread[Floats] | None:
    mesh = bells.fine_mesh(pool.rows, pool.scale, pool.potentials.max())
    return None if mesh is None else bells.mesh_bounds(pool.rows, pool.scale, mesh)


def _pair_bounds(pool: Pool) -> Spread[Floats]:
    blocks = pool.rows.blocks
    return bells.over_pairs(blocks, blocks, bells.pair_bounds, pool.scale).settled()


def _estimates(pool: Pool, leaves: Cloud, depth: int) -> Spread[Floats]:
    rows, summary = pool.rows, distinct(leaves.points, leaves.weights, pool.rows.team)
    unit = rows.total_weight / 2**depth
    return rows.blocks.map(bells.estimates, pool.scale, summary, unit).settled()


def _finish(
    rows: Rows,
    widths: Widths,
    picks: Picks,
    rules: Rules,
    pool: Floats | None = None,
    depth: int | None = None,
) -> Peaks:
    scale, centers, heights = widths.scale, picks.centers, picks.heights
    while len(centers) < (rules.n_clusters or 0):
        farthest = rows.reduce(rows.blocks.map(_farthest, scale, centers), partial(leaders, 1))
        centers, heights = np.vstack([centers, farthest.points]), np.append(heights, 0)
    table = distinct(centers if pool is None else np.vstack([pool, centers]), None, rows.team)[0]
    firsts = rows.reduce(rows.blocks.map(_first_rows, table), np.minimum.reduce, len(table))
    picks = Picks(firsts[locate(centers, table) // 2], centers, heights)
    if rules.polish:
        picks = on_summits(picks, partial(bells.sums, rows, scale), scale, rules, rows.team)
    labels = rows.labels(picks.centers, scale)
    candidates = None if pool is None else np.sort(firsts)
    return peaks(picks, picks.rows, labels, rows.like, widths, candidates, depth)


def _farthest(block: Block, scale: Floats, centers: Floats) -> Entrants:
    points = bells.cloud_of(block, scale).points
    with block.team() as team:
        squares = nearest_rows(points, centers, scale, team)[1]
    best = [squares.argmax()]
    return Entrants(points[best], np.zeros(1, np.intp), squares[best])


def _first_rows(block: Block, table: Floats) -> Indices:
    """For each row of the table, the first row of positive weight that equals it."""
    places, firsts = locate(block.values, table), np.full(len(table), np.iinfo(np.intp).max)
    rows = np.flatnonzero(places % 2 * (1 if block.weights is None else block.weights))
    np.minimum.at(firsts, places[rows] // 2, rows + block.start)
    return firsts

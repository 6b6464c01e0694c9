"""Quick mountain clustering (Chen, Min, Zheng and Yang, 2008)."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base import costs
from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.rows import gather
from peakcore._base.samples import merge_equal
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import flag
from peakcore._inputs.scales import Scale
from peakcore._inputs.sparse import may_be_sparse
from peakcore._kde.weighted import WeightedKDE
from peakcore._metrics.metrics import Metric
from peakcore._peaks.driver import Selection, find_peaks
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.in_metric import MetricPeaks
from peakcore._peaks.picking import Picks, Rules, checked_rules, pick
from peakcore._peaks.problems import peak_problem
from peakcore._peaks.ptree import checked_depth, grow
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import Radius
from peakcore._peaks.subtractive import subtractive

ROWS_A_LEAF = 1000
# Larger leaves take the whole team in turn, so that Ctrl-C need not wait for one.
MOST_ROWS_FOR_A_THREAD = 4096


@documented(subtractive)
def quick_mountain(
    X: object,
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
    metric: Metric | None = None,
    scale: Scale | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Find nearly the centres of `subtractive`, in time close to linear in the rows.

    Parameters
    ----------
    depth : int
        The tree has 2^depth leaves. With `refine`, more leaves are slower and more accurate.
        Without it they are faster, and by default hold up to 1,000 rows each.
    refine : bool
        Estimate every potential from the leaves, and sum the leading rows exactly. False is the
        paper's method: cluster each leaf, then cluster the centres found.

    References
    ----------
    Chen, Min, Zheng and Yang (2008). Quick mountain clustering algorithm. In Chinese.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.quick_mountain([0, 1, 2, 10, 11, 12], radius=0.5).indices.tolist()
    [1, 4]
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    refine = flag("refine", refine)
    if not refine and may_be_sparse(X):
        raise TypeError("X is sparse, and refine=False needs dense rows; pass X.toarray()")
    with Team(n_threads, progress, "quick_mountain") as team:
        problem = peak_problem(
            X,
            radius=radius,
            sigma=sigma,
            bounds=bounds,
            metric=metric,
            scale=scale,
            sample_weight=sample_weight,
            rules=rules,
            team=team,
        )
        if not refine and isinstance(problem, MetricPeaks):
            raise ValueError("refine=False splits columns, so it needs numbers and no metric")
        depth = None if depth is None else checked_depth(depth, problem.n_present)
        select = problem.select_quickly if refine else partial(_select_as_printed, problem)
        return find_peaks(problem, rules, partial(select, depth=depth))


def _select_as_printed(problem: InMemoryPeaks, rules: Rules, depth: int | None) -> Selection:
    points, team = dense(problem.clipped), problem.team
    if depth is None:
        depth = (-(-len(problem.sorted_rows) // ROWS_A_LEAF) - 1).bit_length()
    leaves = grow(points, problem.sorted_rows.copy(), depth, team)[1]
    # Equal rows share a rank, and ranks sort as the rows do.
    ranks = np.empty(len(points), np.intp)
    ranks[problem.sorted_rows] = problem.is_first.cumsum() - 1
    has_copies = not problem.is_first.all()

    def cluster(rows: Indices, weights: Floats | None, rules: Rules, team: Team) -> Picks:
        is_first = np.ones(len(rows), bool)
        if has_copies:
            is_first[1:] = np.diff(ranks[rows]) > 0
        rows, merged = merge_equal(rows, is_first, weights, team)
        picks = pick(
            WeightedKDE(gather(points, rows, team), merged, problem.scale, team), rules, team
        )
        return picks.among(rows)

    in_leaf = replace(rules, n_clusters=None)

    def put_forward(leaf: int) -> Indices:
        alone = len(leaves[0]) <= MOST_ROWS_FOR_A_THREAD
        return cluster(leaves[leaf], problem.weights, in_leaf, Team(1) if alone else team).rows

    if len(leaves[0]) <= MOST_ROWS_FOR_A_THREAD:
        cost = len(leaves) * costs.leaf_clustering(len(leaves[0]), len(problem.scale))
        team.expect(0.5, cost)
        found = team.map(put_forward, len(leaves), cost)
    else:
        found = [put_forward(leaf) for leaf in range(len(leaves))]
    candidates = np.concatenate(found)
    picks = cluster(candidates[np.lexsort((candidates, ranks[candidates]))], None, rules, team)
    first_copies = problem.sorted_rows[problem.is_first][ranks[picks.rows]]
    return Selection(picks._replace(rows=first_copies), candidates=candidates, depth=depth)

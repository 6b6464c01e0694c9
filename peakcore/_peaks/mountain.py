"""The mountain method (Yager and Filev, 1994)."""

from functools import partial

from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.progress import Progress
from peakcore._base.team import Team
from peakcore._inputs.arrays import read
from peakcore._peaks.driver import Selection, find_peaks
from peakcore._peaks.grid import grid_axes
from peakcore._peaks.in_memory import InMemoryPeaks
from peakcore._peaks.nodes import Nodes
from peakcore._peaks.picker import Picker
from peakcore._peaks.picking import Picks, Rules, checked_rules
from peakcore._peaks.result import Peaks
from peakcore._peaks.scaling import Radius
from peakcore._peaks.subtractive import subtractive


@documented(subtractive)
def mountain(
    X: object,
    radius: Radius = "auto",
    *,
    grid: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    n_clusters: int | None = None,
    squash: float = 1.25,
    accept: float = 0.5,
    reject: float = 0.15,
    bounds: ArrayLike | None = None,
    polish: bool = False,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = None,
) -> Peaks:
    """Find the peaks of density among the nodes of a grid.

    Parameters
    ----------
    X : array or table of numbers, (n, d)
    grid : int or (d,) array
        The number of nodes along each column. By default they are at most σ / 2 apart. More than
        2²⁶ nodes in all are refused.

    Returns
    -------
    Peaks
        With `centers`, their `heights`, `labels`, `predict` and `memberships`.

    References
    ----------
    Yager and Filev (1994). Approximate clustering via the mountain method. IEEE Transactions on
    Systems, Man, and Cybernetics 24(8).

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.mountain([0, 1, 2, 10, 11, 12], radius=0.5, grid=13).centers.tolist()
    [[1.0], [11.0]]
    """
    rules = checked_rules(n_clusters, squash, accept, reject, polish)
    with Team(n_threads, progress, "mountain") as team:
        problem = InMemoryPeaks(read(X, team), radius, sigma, bounds, sample_weight, rules, team)
        return find_peaks(problem, rules, partial(_select_nodes, problem, grid))


def _select_nodes(problem: InMemoryPeaks, grid: object, rules: Rules) -> Selection:
    nodes, kde = Nodes(grid_axes(problem, grid, rules), problem.scale), problem.kde
    heights = nodes.potentials(kde.points, kde.weights, problem.team)
    if heights.max() < 1e-290:
        raise ValueError("no node of the grid is near any row; use a finer grid or a wider radius")
    picker = Picker(nodes, heights, 0, rules, problem.team)
    picker.advance()
    return Selection(Picks(*picker.chosen()), are_rows=False)

"""The cells of a Ptree, as the quick mountain paper draws them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._inputs.arrays import read
from peakcore._peaks.ptree import Ptree
from peakcore._peaks.ptree import ptree as build_ptree
from peakcore._peaks.result import Peaks
from peakcore.plot._rows import draw_rows, mark_centers
from peakcore.plot._style import PLOT, axes, column_titles, label_axes


@documented(build_ptree, PLOT)
def ptree(X: object, result: Peaks | Ptree, *, ax: Axes | None = None) -> Axes:
    """Draw the cells of a Ptree over two columns.

    Parameters
    ----------
    result : Ptree or Peaks
        One of ``quick_mountain(refine=False)`` adds its candidates and centres.

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> X = [[0, 0], [1, 3], [4, 1], [5, 4]]
    >>> ax = plot.ptree(X, pc.ptree(X, depth=2))
    """
    data = read(X, Team(1), shift=False)
    if (d := data.values.shape[1]) != 2:
        raise ValueError(f"this plot takes 2 columns, not {d}")
    rows, titles = data.values.astype(np.float64, copy=False), column_titles(data.names, d)
    if isinstance(result, Peaks) and result.depth is None:
        raise ValueError("this result has no tree; pass one of quick_mountain or of ptree")
    if isinstance(result, Peaks) and result.metric not in (None, "euclidean"):
        raise ValueError(f"with metric={result.metric!r} the tree does not split the columns")
    tree = build_ptree(rows, result.depth or 0) if isinstance(result, Peaks) else result
    boxes, cuts = [np.array([rows.min(axis=0), rows.max(axis=0)])], []
    for node, (column, value) in enumerate(zip(tree.split_dims, tree.split_values, strict=True)):
        left, right, cut = (boxes[node].copy() for _ in range(3))
        left[1, column] = right[0, column] = cut[:, column] = value
        boxes += [left, right]
        cuts.append(cut)

    ax = axes(ax)
    draw_rows(ax, rows, np.full(len(rows), -1))
    ax.add_collection(LineCollection(cuts, color="0.3", linewidth=0.8))
    if isinstance(result, Peaks):
        ax.scatter(*rows[result.candidates].T, s=18, color="tab:red", zorder=3)
        mark_centers(ax, result.centers)
    label_axes(ax, titles)
    return ax

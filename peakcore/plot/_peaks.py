"""The two figures of the quick mountain paper."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.arguments import whole_number
from peakcore._inputs.arrays import read
from peakcore._peaks.ptree import Ptree
from peakcore._peaks.ptree import ptree as build_ptree
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import potentials
from peakcore.plot._rows import draw_rows, mark_centers
from peakcore.plot._style import PLOT, axes, column_titles, label_axes

NODES = 90


def _read(X: object, columns: tuple[int, ...]) -> tuple[Floats, list[str]]:
    data = read(X, Team(1), shift=False)
    if (d := data.values.shape[1]) not in columns:
        raise ValueError(f"this plot takes {' or '.join(map(str, columns))} columns, not {d}")
    return data.values.astype(np.float64, copy=False), column_titles(data.names, d)


@documented(potentials, PLOT)
def mountain(
    X: object,
    peaks: Peaks,
    revisions: int = 0,
    *,
    squash: float = 1.25,
    sample_weight: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the potential over one or two columns, and mark the next centre.

    It is a surface on new or 3-D axes, and filled contours on flat ones.

    Parameters
    ----------
    peaks : Peaks
    revisions : int
        Subtract this many centres first.
    squash, sample_weight : float, (n,) array
        Those of the fit.

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> X = [0, 1, 2, 10, 11, 12]
    >>> plot.mountain(X, pc.subtractive(X, 0.5), revisions=1).get_title()
    'after 1 revision'
    """
    rows, titles = _read(X, (1, 2))
    if whole_number("revisions", revisions, 0) > len(peaks.centers):
        raise ValueError(f"revisions is {revisions}, but there are {len(peaks.centers)} centres")
    box = zip(rows.min(axis=0) - 2 * peaks.sigma, rows.max(axis=0) + 2 * peaks.sigma, strict=True)
    grid = np.meshgrid(*(np.linspace(low, high, NODES) for low, high in box))
    nodes = np.column_stack([axis.ravel() for axis in grid])
    heights = potentials(rows, sigma=peaks.sigma, at=nodes, rtol=1e-4, sample_weight=sample_weight)
    top = max(heights.max(), peaks.heights[0])
    for center, height in zip(peaks.centers[:revisions], peaks.heights, strict=False):
        heights -= height * np.exp(-0.5 * (((nodes - center) / (squash * peaks.sigma)) ** 2).sum(1))
    surface, coming = heights.clip(0).reshape(grid[0].shape), slice(revisions, revisions + 1)

    canvas = axes(ax, **({"projection": "3d"} if len(grid) == 2 else {}))
    if len(grid) == 1:
        canvas.fill_between(grid[0], surface, alpha=0.6)
        canvas.set(ylim=(0, 1.05 * top), ylabel="potential")
        mark_centers(canvas, np.column_stack([peaks.centers, peaks.heights])[coming])
    elif canvas.name == "3d":
        canvas.computed_zorder = False
        canvas.plot_surface(
            *grid, surface, cmap="viridis", vmin=0, vmax=top, rcount=NODES, ccount=NODES
        )
        canvas.set_zlim(0, top)
        mark_centers(canvas, np.column_stack([peaks.centers, peaks.heights])[coming])
    else:
        canvas.contourf(*grid, surface, levels=np.linspace(0, top, 16), cmap="viridis")
        mark_centers(canvas, peaks.centers[coming])
    canvas.set_title(
        f"after {revisions} revision{'s' * (revisions != 1)}" if revisions else "potential"
    )
    label_axes(canvas, titles)
    return canvas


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
    rows, titles = _read(X, (2,))
    if isinstance(result, Peaks) and result.depth is None:
        raise ValueError("this result has no tree; pass one of quick_mountain or of ptree")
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

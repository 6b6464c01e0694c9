"""The potential that the peak methods climb."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from peakcore._base.docstrings import documented
from peakcore._base.sparse import dense
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.arguments import real_number, whole_number
from peakcore._inputs.arrays import read_rows, require_width
from peakcore._metrics.encoding import encode_like
from peakcore._metrics.whitening import SELF_SCALED
from peakcore._neighbors.predicting import distances_fitted
from peakcore._peaks.result import Peaks
from peakcore._peaks.subtractive import potentials
from peakcore.plot._plane import own_centers, own_plane
from peakcore.plot._rows import mark_centers, shape_as_map
from peakcore.plot._seen import fit_of, has_own_axes, is_on_sphere
from peakcore.plot._style import PLOT, axes, label_axes

NODES_ON_A_LINE, NODES_ON_A_SURFACE, NODES_ON_A_MAP = 1000, 120, 300
CONTOURS = 24


@documented(potentials, PLOT)
def mountain(
    X: object,
    peaks: Peaks,
    revisions: int = 0,
    *,
    squash: float | None = None,
    sample_weight: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the potential over one or two columns, with the centres.

    It is a surface on new or 3-D axes, and filled contours on flat ones. Places under the haversine
    metric get a flat map. A cross marks the next centre, dots the later ones, and rings those that
    have been subtracted.

    Parameters
    ----------
    X : array or table of numbers, (n, 1) or (n, 2)
    peaks : Peaks
    revisions : int
        Subtract this many centres first.
    squash, sample_weight : float, (n,) array
        By default the fit's. A fit on Dask does not keep its weights.

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> X = [0, 1, 2, 10, 11, 12]
    >>> plot.mountain(X, pc.subtractive(X, 0.5), revisions=1).get_title()
    'after 1 revision'
    """
    if whole_number("revisions", revisions, 0) > len(peaks.heights):
        raise ValueError(f"revisions is {revisions}, but there are {len(peaks.heights)} centres")
    squash = peaks._squash if squash is None else real_number("squash", squash, strict=True)
    weights = peaks._weights if sample_weight is None else sample_weight
    with Team() as team:
        rows, titles = _read(X, peaks, team)
        centers = own_centers(peaks, rows.shape[1])
        centers = rows[peaks.indices] if centers is None else centers
        is_map, d = is_on_sphere(peaks.metric), rows.shape[1]
        is_surface = d == 2 and (not is_map if ax is None else ax.name == "3d")
        count = NODES_ON_A_LINE if d == 1 else NODES_ON_A_SURFACE if is_surface else NODES_ON_A_MAP
        grid = np.meshgrid(*np.linspace(*_box(rows, peaks), count).T)
        nodes = np.vstack([np.column_stack([axis.ravel() for axis in grid]), centers])
        heights = _potentials(rows, nodes, peaks, weights, team)
        top = heights.max()
        for center in range(revisions):
            squares = _squared_sigmas(nodes, centers, center, peaks, team)
            heights -= peaks.heights[center] * np.exp(-0.5 * squares / squash**2)
    surface, summits = np.split(heights.clip(0), [grid[0].size])
    surface = surface.reshape(grid[0].shape)
    if is_map:
        grid, centers, titles = grid[::-1], centers[:, ::-1], titles[::-1]

    canvas = axes(ax, **({"projection": "3d"} if is_surface else {}))
    if d == 1:
        canvas.fill_between(grid[0], surface, alpha=0.6)
        canvas.set(ylim=(0, 1.05 * top), ylabel="potential")
    else:
        _draw_relief(canvas, grid, surface, top)
    is_raised = d == 1 or is_surface
    _mark_in_turn(canvas, np.column_stack([centers, summits]) if is_raised else centers, revisions)
    if is_map and not is_surface:
        shape_as_map(canvas, peaks.metric)
    canvas.set_title(
        f"after {revisions} revision{'s' * (revisions != 1)}" if revisions else "potential"
    )
    label_axes(canvas, titles)
    return canvas


def _read(X: object, peaks: Peaks, team: Team) -> tuple[Floats, list[str]]:
    if not has_own_axes(peaks.metric):
        raise ValueError(
            f"with metric={peaks.metric!r} the potential is no landscape over the columns;"
            " plot.clusters can draw these peaks"
        )
    if (plane := own_plane(X, fit_of(X, peaks, None), peaks.metric, team)) is None:
        raise ValueError(
            f"this plot takes 1 or 2 columns, not {read_rows(X, team).values.shape[1]}"
        )
    require_width("X", plane.points.shape[1], peaks._layout["n_columns"])
    return plane.points.astype(np.float64, copy=False), plane.titles


def _box(rows: Floats, peaks: Peaks) -> tuple[Floats, Floats]:
    spans = np.ptp(rows, axis=0)
    margin = 2 * peaks.sigma if peaks.metric is None else np.where(spans > 0, spans / 12, 1)
    low, high = rows.min(axis=0) - margin, rows.max(axis=0) + margin
    if not is_on_sphere(peaks.metric):
        return low, high
    limits = np.array([0.5, 2]) * (180 if getattr(peaks.metric, "degrees", False) else np.pi)
    return low.clip(min=-limits), high.clip(max=limits)


def _potentials(rows: Floats, nodes: Floats, peaks: Peaks, weights: Any, team: Team) -> Floats:
    if (metric := peaks.metric) is not None and not is_on_sphere(metric):
        rows, nodes = (dense(encode_like(X, metric, peaks._layout, team)) for X in (rows, nodes))
        metric = "euclidean" if metric in SELF_SCALED else metric
    return potentials(
        rows, sigma=peaks.sigma, at=nodes, rtol=1e-3, metric=metric, sample_weight=weights
    )


def _squared_sigmas(nodes: Floats, centers: Floats, center: int, peaks: Peaks, team: Team) -> Any:
    """From each node to one of the centres."""
    if peaks.metric is None:
        return (((nodes - centers[center]) / peaks.sigma) ** 2).sum(axis=1)
    point = peaks._shifted_centers[center : center + 1]
    apart = distances_fitted(nodes, peaks.metric, peaks._layout, point, team)
    return (apart[:, 0] / peaks.sigma) ** 2


def _draw_relief(canvas: Any, grid: Any, surface: Floats, top: float) -> None:
    # Colours follow the square root, or one tall peak would leave all the others dark.
    shading = {"cmap": "viridis", "norm": PowerNorm(0.5, 0, top)}
    if canvas.name == "3d":
        canvas.computed_zorder = False
        relief = canvas.plot_surface(
            *grid, surface, rstride=1, cstride=1, antialiased=False, **shading
        )
        canvas.set_zlim(0, top)
        placing = {"shrink": 0.6, "pad": 0.1}
    else:
        levels = top * np.linspace(0, 1, CONTOURS + 1) ** 2
        relief = canvas.contourf(*grid, surface, levels=levels, **shading)
        # An inset keeps the height of a map, whose shape is fixed.
        placing = {"cax": canvas.inset_axes((1.03, 0, 0.035, 1))}
    canvas.figure.colorbar(relief, ax=canvas, label="potential", ticks=MaxNLocator(5), **placing)


def _mark_in_turn(canvas: Any, centers: Floats, revisions: int) -> None:
    taken, coming, later = np.split(centers, [revisions, revisions + 1])
    canvas.scatter(*taken.T, s=30, facecolors="none", edgecolors="tab:red", zorder=3)
    canvas.scatter(*later.T, s=20, color="tab:red", edgecolors="white", linewidths=0.6, zorder=3)
    mark_centers(canvas, coming)

"""The rows, coloured by cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from peakcore._auto.cluster import Clusters
from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.labels import read_labels
from peakcore._metrics.metrics import Metric
from peakcore.plot._plane import own_centers, plane_of
from peakcore.plot._seen import chosen, fit_of, is_on_sphere
from peakcore.plot._style import PLOT, axes, colours, label_axes, legend

MOST_MARKERS = 20_000
PIXELS = 400


@documented(WITH_METRIC, PLOT)
def clusters(
    X: object,
    labels: Any,
    *,
    level: int | None = None,
    metric: Metric | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in the colours of their clusters.

    One or two columns are drawn as they are, and places with longitude across. More are projected
    on their principal plane, whose axes give their share of the variance and a table's columns
    that follow them. Under a metric with no coordinates, such as Gower's, rows are first placed by
    their distances. Many rows become an image.

    Parameters
    ----------
    labels : (n,) array or a result
        With a result, the rows are drawn as its method saw them, in its scale and metric, and its
        centres are marked.
    level : int
        Which of the `levels` of a result of `cluster` to draw.

    References
    ----------
    Pison, Struyf and Rousseeuw (1999). Displaying a clustering with CLUSPLOT. Computational
    Statistics and Data Analysis 30(4).

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> X = [[0, 0], [1, 0], [5, 4], [6, 4]]
    >>> ax = plot.clusters(X, pc.kmeans(X, 2))
    """
    result = labels = chosen(labels)
    fit = fit_of(X, result, metric)
    if level is not None:
        if not isinstance(result, Clusters):
            raise TypeError("level is for a result of cluster")
        labels = result.levels[level]
    metric = metric or getattr(fit, "metric", None)
    with Team() as team:
        rows, centers, titles = plane_of(X, fit, metric, team)
    names, codes = read_labels(getattr(labels, "labels", labels), len(rows))
    if fit is None and is_on_sphere(metric):
        centers = own_centers(result, 2)
    if centers is None and getattr(labels, "indices", None) is not None:
        centers = rows[labels.indices]
    if is_on_sphere(metric):
        rows, centers = rows[:, ::-1], None if centers is None else centers[:, ::-1]
        titles = titles[::-1]

    ax = axes(ax)
    if rows.shape[1] == 1:
        rows, centers, titles = np.column_stack([rows, codes]), None, [*titles, "cluster"]
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    draw_rows(ax, rows, codes)
    if centers is not None:
        mark_centers(ax, centers)
    if is_on_sphere(metric):
        shape_as_map(ax, metric)
    label_axes(ax, titles)
    legend(ax, names.tolist(), bool((codes < 0).any()))
    return ax


def shape_as_map(ax: Axes, metric: Metric | None) -> None:
    """A kilometre is as long across as upwards, at the middle latitude."""
    middle = np.mean(ax.get_ylim())
    middle = np.radians(middle) if getattr(metric, "degrees", False) else middle
    ax.set_aspect(1 / max(float(np.cos(middle)), 0.1))


def mark_centers(ax: Any, centers: Floats) -> None:
    size = float(np.clip(1500 / max(len(centers), 1), 20, 90))
    ax.scatter(
        *centers.T, marker="X", s=size, color="black", edgecolors="white", lw=size / 110, zorder=4
    )


def draw_rows(ax: Axes, points: Matrix, codes: Indices) -> None:
    if len(points) <= MOST_MARKERS:
        size = float(np.clip(12_000 / len(points), 2, 25))
        sizes = np.where((codes < 0) & (codes.max() >= 0), size / 2, size)  # Noise recedes.
        ax.scatter(points[:, 0], points[:, 1], s=sizes, color=colours(codes), linewidths=0)
        return
    pixels = np.zeros(len(points), np.intp)
    edges: list[float] = []
    for column in (points[:, 1], points[:, 0]):
        low, high = float(column.min()), float(column.max())
        high = high if high > low else low + 1
        pixels = pixels * PIXELS + ((column - low) * ((PIXELS - 0.5) / (high - low))).astype(
            np.intp
        )
        edges = [low, high, *edges]
    counts = np.bincount(pixels, minlength=PIXELS**2)
    # Each pixel has the mean colour of its rows, and is more opaque the more it holds.
    image = [np.bincount(pixels, shade, PIXELS**2) / counts.clip(1) for shade in colours(codes).T]
    image.append((counts > 0) * (0.7 + 0.3 * np.log1p(counts) / np.log1p(counts.max())))
    picture = np.column_stack(image).clip(0, 1).reshape(PIXELS, PIXELS, 4)
    ax.imshow(
        picture, origin="lower", extent=(edges[0], edges[1], edges[2], edges[3]), aspect="auto"
    )

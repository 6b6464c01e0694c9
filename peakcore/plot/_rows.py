"""The rows, coloured by cluster."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from peakcore._auto.cluster import Clusters
from peakcore._auto.embedding import embed
from peakcore._base.docstrings import WITH_METRIC, documented
from peakcore._base.samples import thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arrays import read
from peakcore._inputs.labels import read_labels
from peakcore._inputs.tables import is_mixed
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.encoding import encode
from peakcore._metrics.metrics import Metric
from peakcore._metrics.pairwise import pairwise
from peakcore._metrics.projection import project
from peakcore._metrics.records import records_like
from peakcore.plot._style import PLOT, axes, colours, column_titles, label_axes, legend

MOST_MARKERS = 20_000
PIXELS = 400
LANDMARKS = 24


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

    More than two columns are projected on their principal plane. Mixed tables, and any data with a
    `metric`, are placed by their distances to a few of the rows. Many rows become an image.

    Parameters
    ----------
    labels : (n,) array or a result
        A result's centres are marked too. If `cluster` scaled the columns, filled gaps or weighed
        categories, the rows are drawn as it saw them.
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
    with Team() as team:
        if isinstance(labels, Clusters) and metric is None and labels._embedding is not None:
            records, centers = records_like(X, labels._layout, team), None
            rows, titles = embed(records, labels._embedding, team)[0], ["first axis", "second axis"]
            titles = titles[: rows.shape[1]]
        elif metric is None and not is_mixed(X):
            data = read(X, team, shift=False)
            rows, centers = data.values, getattr(labels, "centers", getattr(labels, "means", None))
            titles = column_titles(data.names, rows.shape[1])
        else:
            space, centers = encode(X, metric, team).space, None
            landmarks = space.take(np.arange(LANDMARKS) * space.n // LANDMARKS, team)
            rows = np.nan_to_num(pairwise(space.points, landmarks, team), nan=1)
        if level is not None:
            if not isinstance(labels, Clusters):
                raise TypeError("level is for a result of cluster")
            labels = labels.levels[level]
        names, codes = read_labels(getattr(labels, "labels", labels), len(rows))
        if rows.shape[1] > 2:
            rows, centers = _on_principal_plane(rows, centers, team)
            titles = ["first principal axis", "second principal axis"]
    if rows.shape[1] == 1:
        rows, centers, titles = np.column_stack([rows, codes]), None, [*titles, "cluster"]
    if centers is None and getattr(labels, "indices", None) is not None:
        centers = rows[labels.indices]

    ax = axes(ax)
    draw_rows(ax, rows, codes)
    if centers is not None:
        mark_centers(ax, centers)
    label_axes(ax, titles)
    legend(ax, names.tolist(), bool((codes < 0).any()))
    return ax


def _on_principal_plane(rows: Matrix, centers: Floats | None, team: Team) -> tuple[Floats, Any]:
    sample = thinned(rows, 2000).astype(np.float64)
    origin, ones = sample.mean(axis=0), np.ones(rows.shape[1])
    plane = np.zeros((rows.shape[1], 2))
    plane[:, : len(sample)] = principal_axes(sample - origin, team).leading(2)
    flat = project(rows, origin, ones, plane, team)[0]
    return flat, None if centers is None else (centers - origin) @ plane


def mark_centers(ax: Any, centers: Floats) -> None:
    ax.scatter(*centers.T, marker="X", s=60, color="black", edgecolors="white", zorder=4)


def draw_rows(ax: Axes, points: Matrix, codes: Indices) -> None:
    if len(points) <= MOST_MARKERS:
        size = float(np.clip(12_000 / len(points), 2, 25))
        ax.scatter(points[:, 0], points[:, 1], s=size, color=colours(codes), linewidths=0)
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
    image.append((counts > 0) * (0.45 + 0.55 * np.log1p(counts) / np.log1p(counts.max())))
    picture = np.column_stack(image).clip(0, 1).reshape(PIXELS, PIXELS, 4)
    ax.imshow(
        picture, origin="lower", extent=(edges[0], edges[1], edges[2], edges[3]), aspect="auto"
    )

"""Plots that help to judge a result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from peakcore._density.optics import Reachability
from peakcore._inputs.labels import read_labels
from peakcore._metrics.metrics import Metric
from peakcore._mixture.mixture import Mixture
from peakcore._summary.dissimilarities import silhouette as silhouette_scores
from peakcore.plot._style import PLAIN, axes, colours

MOST_STEPS = 500


def silhouette(
    X: object, labels: Any, *, metric: Metric | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each cluster's sorted silhouettes, and their mean. `labels` may be a result."""
    metric, labels = metric or getattr(labels, "metric", None), getattr(labels, "labels", labels)
    scores = silhouette_scores(X, labels, metric=metric)
    names, codes = read_labels(labels, len(scores))
    ax, start, middles = axes(ax), 0.0, []
    for code, colour in enumerate(colours(np.arange(len(names)))):
        own = np.sort(scores[codes == code])[::-1]
        places = np.linspace(0, len(own), min(len(own), MOST_STEPS) + 1).astype(int)
        widths = own[places.clip(max=len(own) - 1)]
        ax.fill_betweenx(start + places, widths, step="post", color=tuple(colour), linewidth=0)
        middles.append(start + len(own) / 2)
        start += len(own) + 0.01 * len(scores)
    ax.axvline(mean := float(np.nanmean(scores)), color="black", linestyle="--", linewidth=1)
    ax.set_yticks(middles, list(map(str, names)), **PLAIN)
    ax.set(xlabel=f"silhouette (mean {mean:.2f})", ylabel="cluster", ylim=(start, 0))
    return ax


def reachability(result: Reachability, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the reachability along the walk, in the colours of `labels` from one of its cuts."""
    n = len(result.ordering)
    codes = np.zeros(n, np.intp) if labels is None else read_labels(labels, n)[1][result.ordering]
    heights = result.reachability[result.ordering]
    top = 1.05 * heights[np.isfinite(heights)].max(initial=0) or 1
    # Each bar is the highest of the steps that it stands for, so that no ridge is lost.
    starts = np.arange(0, n, n // (4 * MOST_STEPS) + 1)
    bars = np.maximum.reduceat(heights, starts).clip(max=top)
    corners = zip(starts, np.append(starts[1:], n), bars, strict=True)
    shapes: Any = [[(a, 0), (a, height), (b, height), (b, 0)] for a, b, height in corners]
    ax = axes(ax)
    ax.add_collection(PolyCollection(shapes, color=colours(codes[starts]).tolist(), linewidths=0.3))
    ax.set(xlim=(0, n), ylim=(0, top), xlabel="step of the walk", ylabel="reachability")
    return ax


def bic(result: Mixture, *, ax: Axes | None = None) -> Axes:
    """Draw the BIC of every model that `mixture` tried, and mark the one that it chose."""
    ax = axes(ax)
    for shape in dict.fromkeys(shape for _, shape in result.tried):
        counts = [count for count, tried in result.tried if tried == shape]
        ax.plot(counts, [result.tried[count, shape] for count in counts], marker=".", label=shape)
    ax.plot(len(result.means), result.bic, "o", markersize=12, color="black", fillstyle="none")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="components", ylabel="BIC (lower is better)")
    ax.legend(frameon=False)
    return ax

"""Plots that help to judge a result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from peakcore._base.labels import read_labels
from peakcore._space.dissimilarities import silhouette as silhouette_scores
from peakcore._space.metrics import Metric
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

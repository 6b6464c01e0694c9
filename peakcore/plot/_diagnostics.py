"""Plots that help to judge a result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from peakcore._base.docstrings import documented
from peakcore._base.team import Team
from peakcore._density.optics import Reachability, optics
from peakcore._inputs.labels import read_labels
from peakcore._metrics.metrics import Metric
from peakcore._mixture.mixture import Mixture, mixture
from peakcore._summary.dissimilarities import silhouette as silhouette_scores
from peakcore.plot._seen import as_measured, chosen, fit_of
from peakcore.plot._style import BESIDE, PLOT, axes, colours, shortened
from peakcore.plot._ticks import name_ticks

MOST_STEPS = 500
LEAST_BIC_SPAN = 50


@documented(silhouette_scores, PLOT)
def silhouette(
    X: object, labels: Any, *, metric: Metric | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each cluster's sorted silhouettes, and their mean.

    Parameters
    ----------
    labels : (n,) array or a result
        A result is judged in the scale and metric that its method used.

    Examples
    --------
    >>> from peakcore import plot
    >>> plot.silhouette([[0], [1], [5], [6]], [0, 0, 1, 1]).get_xlabel()
    'silhouette (mean 0.80)'
    """
    labels = chosen(labels)
    fit = fit_of(X, labels, metric)
    with Team() as team:
        X, metric = as_measured(X, fit, metric or getattr(labels, "metric", None), team)
    labels = getattr(labels, "labels", labels)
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
    name_ticks(ax.yaxis, middles, [shortened(name, 30) for name in names])
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.set(xlabel=f"silhouette (mean {mean:.2f})", ylabel="cluster", ylim=(start, 0))
    return ax


@documented(optics, PLOT)
def reachability(result: Reachability, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw the reachability along the walk of OPTICS.

    Parameters
    ----------
    result : Reachability
    labels : (n,) array
        From one of its cuts, to colour the steps.

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> walk = pc.optics([[0], [1], [5], [6]], min_samples=2)
    >>> ax = plot.reachability(walk, walk.cut(eps=2))
    """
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


@documented(mixture, PLOT)
def bic(result: Mixture, *, ax: Axes | None = None) -> Axes:
    """Draw the BIC of the models that `mixture` tried, and mark the one that it chose.

    The view holds the better half of them, and `ax.autoscale()` shows all.

    Parameters
    ----------
    result : Mixture

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> ax = plot.bic(pc.mixture([0, 1, 2, 10, 11, 12]))
    """
    ax = axes(ax)
    for shape in dict.fromkeys(shape for _, shape in result.tried):
        counts = [count for count, tried in result.tried if tried == shape]
        ax.plot(counts, [result.tried[count, shape] for count in counts], marker=".", label=shape)
    ax.plot(len(result.means), result.bic, "o", markersize=12, color="black", fillstyle="none")
    # The worst models would flatten the rest, so the view ends at the better half of them.
    values = np.array([value for value in result.tried.values() if value < np.inf])
    if len(values) > 2 and (span := 1.2 * (np.median(values) - result.bic)) > 0:
        top = min(result.bic + max(span, LEAST_BIC_SPAN), values.max() + 0.05 * span)
        ax.set_ylim(result.bic - 0.08 * (top - result.bic), top)
        most = max(count for (count, _), value in result.tried.items() if value <= top)
        ax.set_xlim(0.5, 1.2 * most + 1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="components", ylabel="BIC (lower is better)")
    ax.legend(**BESIDE)
    return ax

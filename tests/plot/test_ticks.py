from itertools import pairwise

import numpy as np
import pytest
from matplotlib import pyplot

import peakcore as pc
from peakcore import plot

X = np.random.default_rng(0).normal(size=(300, 2))
NAMES = [
    f"a very long name,\nas a survey's question or a product has, number {i}" for i in range(300)
]


def overlaps(figure, axis):
    figure.canvas.draw()
    boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
    assert len(boxes) > 1
    return any(one.overlaps(other) for one, other in pairwise(boxes))


@pytest.mark.parametrize("n_leaves", [5, 50, 300])
@pytest.mark.parametrize("size", [(2, 2), (9, 4)])
def test_leaves_never_overlap(n_leaves, size):
    figure, ax = pyplot.subplots(figsize=size, layout="constrained")
    plot.dendrogram(pc.linkage(X), names=NAMES, max_leaves=n_leaves, ax=ax)
    assert not overlaps(figure, ax.xaxis)
    figure.set_figwidth(1.5)
    assert not overlaps(figure, ax.xaxis)


def test_a_zoom_names_every_leaf_with_its_own_name():
    ax = plot.dendrogram(pc.linkage(np.arange(300.0)[:, None] ** 2), names=NAMES, max_leaves=300)
    ax.set_xlim(99.5, 109.5)
    ax.figure.canvas.draw()
    numbers = sorted(int(label.get_text().split()[-1]) for label in ax.get_xticklabels())
    assert np.diff(numbers).tolist() == [1] * 9


def test_many_silhouettes_keep_their_names_apart():
    ax = plot.silhouette(X, pc.kmeans(X, 80))
    assert not overlaps(ax.figure, ax.yaxis)

"""Dendrograms."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._hierarchy.cutting import cut, read_linkage
from peakcore._inputs.arguments import whole_number
from peakcore.plot._style import PLOT, axes, colours, shortened
from peakcore.plot._ticks import LINE_HEIGHT, name_ticks

SMALLEST_FONT, LARGEST_FONT = 6, 8.5
LETTER_WIDTH = 0.6  # in font sizes
FEWEST_LETTERS = 12


@documented(cut, PLOT)
def dendrogram(
    Z: ArrayLike,
    n_clusters: int = 1,
    *,
    names: Any = None,
    max_leaves: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """Draw the last merges of a linkage matrix.

    A leaf shows its row's number or name, or in brackets how many rows it stands for. Long
    names are shortened, and leaves that are too close for their labels show every few.

    Parameters
    ----------
    n_clusters : int
        Colour a cut into this many.
    names : (n,) sequence
    max_leaves : int

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> ax = plot.dendrogram(pc.linkage([[0], [1], [5]]), 2, names=["a", "b", "c"])
    """
    children, heights = read_linkage(Z)
    n, labels = len(heights) + 1, cut(Z, n_clusters)
    names = range(n) if names is None else list(names)
    if len(names) != n:
        raise ValueError(f"names must hold one name for each of {n} rows, not {len(names)}")
    first_shown = max(n, 2 * n - max(whole_number("max_leaves", max_leaves), n_clusters))
    places: dict[int, tuple[float, float, int]] = {}
    ticks: list[str] = []
    waiting = [2 * n - 2]
    while waiting:
        if (node := waiting.pop()) >= first_shown:
            waiting += children[node - n, ::-1].tolist()
            continue
        row = node
        while row >= n:
            row = children[row - n, 0]
        places[node] = len(ticks), 0, labels[row]
        ticks.append(str(names[node]) if node < n else f"({np.asarray(Z)[node - n, 3]:,.0f})")
    lines, codes = [], []
    for node in range(first_shown, 2 * n - 1):
        (x, y, code), (other_x, other_y, _) = (places[child] for child in children[node - n])
        top, code = heights[node - n], code if node < 2 * n - n_clusters else -1
        places[node] = (x + other_x) / 2, top, code
        lines.append([(x, y), (x, top), (other_x, top), (other_x, other_y)])
        codes.append(code)

    ax = axes(ax)
    ax.add_collection(LineCollection(lines, colors=colours(np.array(codes, np.intp)).tolist()))
    _label_leaves(ax, ticks)
    ax.set(xlim=(-1, len(ticks)), ylim=(0, 1.05 * heights.max(initial=0) or 1), ylabel="height")
    return ax


def _label_leaves(ax: Axes, names: list[str]) -> None:
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    size = float(np.clip(width / (len(names) + 1) / LINE_HEIGHT, SMALLEST_FONT, LARGEST_FONT))
    letters = max(int(0.4 * height / (LETTER_WIDTH * size)), FEWEST_LETTERS)
    labels = [shortened(name, letters) for name in names]
    name_ticks(ax.xaxis, range(len(labels)), labels, rotation=90, fontsize=size)

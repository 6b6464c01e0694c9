"""What sets each cluster apart, as a coloured table."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from peakcore._base.docstrings import documented
from peakcore._inputs.arguments import whole_number
from peakcore._summary.aspects import Aspects, Line, percent, text
from peakcore._summary.describe import describe
from peakcore._summary.summary import Summary
from peakcore.plot._style import PLAIN, PLOT, axes, column_titles, shortened

# A line must reach this share of the strongest one's contrast somewhere.
LEAST_STRENGTH = 0.25
MOST_LINES_A_COLUMN = 4
MOST_WRITTEN, MOST_NAMED = 16, 40
LONGEST_TITLE, LONGEST_CELL = 36, 11


@documented(describe, PLOT)
def profile(summary: Summary, *, max_columns: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the columns that set the clusters apart: red where a cluster is above the other rows,
    and blue where it is below.

    A cell holds a median, or the share of rows with a value, a word or a gap.

    Parameters
    ----------
    summary : Summary
        From `describe`.
    max_columns : int
        The clusters take turns to pick them, and those that hardly differ are left out. A column
        of categories may take several lines.

    Examples
    --------
    >>> import peakcore as pc
    >>> from peakcore import plot
    >>> ax = plot.profile(pc.describe([[1, "a"], [3, "a"], [2, "a"], [9, "b"]], [0, 0, 0, 1]))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['column 0', 'column 1 = b']
    """
    if not isinstance(summary, Summary):
        raise TypeError(
            f"summary must be what describe(X, labels) returns, not {type(summary).__name__}"
        )
    lines = _lines(summary, whole_number("max_columns", max_columns))
    contrasts, k = np.array([line.contrasts for line in lines]), len(summary.clusters)
    # Even the word that marks a topic may be in few of its documents.
    limit = (np.abs(contrasts).max() or 1) if "word" in summary.kinds else 1
    is_new, ax = ax is None, axes(ax)
    figure: Any = ax.figure
    if is_new:
        figure.set_size_inches(min(3.8 + 0.8 * k, 16), max(1.2 + 0.3 * len(lines), 3))
    image = ax.imshow(
        contrasts, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
    )
    bar = figure.colorbar(image, ax=ax, label="compared with the other rows", aspect=30)
    bar.set_ticks([-limit, 0, limit], labels=["lower", "alike", "higher"])
    if k <= MOST_WRITTEN:
        _write_cells(ax, lines, limit)
    titles = [shortened(text(line.title), LONGEST_TITLE) for line in lines]
    ax.set_yticks(range(len(lines)), titles, **PLAIN)
    _name_clusters(ax, summary)
    ax.tick_params(which="both", length=0)
    ax.spines[:].set_visible(False)
    return ax


def _lines(summary: Summary, max_columns: int) -> list[Line]:
    """The most telling columns come first, and words come topic by topic."""
    if summary.columns == tuple(range(len(summary.columns))):
        summary = replace(summary, columns=tuple(column_titles(None, len(summary.columns))))
    aspects = Aspects(summary)

    def of_column(j: int) -> list[Line]:
        values = [aspects.main(j)] if summary.kinds[j] == "ordered" else aspects.rates(j)
        return sorted(values + aspects.gaps(j), key=_strength, reverse=True)[:MOST_LINES_A_COLUMN]

    blocks = [block for j in aspects.leading(max_columns) if (block := of_column(j))]
    if not blocks:  # Only columns of names have no line of their own.
        return [aspects.main(0)]
    blocks.sort(key=lambda block: -_strength(block[0]))
    least = LEAST_STRENGTH * _strength(blocks[0][0])
    if "word" in summary.kinds:
        return sorted((block[0] for block in blocks), key=lambda line: line.contrasts.argmax())
    return [line for block in blocks for line in block if _strength(line) >= least]


def _strength(line: Line) -> float:
    return np.abs(line.contrasts).max()


def _write_cells(ax: Axes, lines: list[Line], limit: float) -> None:
    for y, line in enumerate(lines):
        for x, (cell, contrast) in enumerate(zip(line.texts, line.contrasts, strict=True)):
            ink = "white" if abs(contrast) > 0.6 * limit else "black"
            cell = shortened(cell, LONGEST_CELL)
            ax.text(x, y, cell, color=ink, ha="center", va="center", size="small", **PLAIN)
    ax.set_xticks(np.arange(len(lines[0].texts) - 1) + 0.5, minor=True)
    ax.set_yticks(np.arange(len(lines) - 1) + 0.5, minor=True)
    ax.grid(False)
    ax.grid(which="minor", color="white", linewidth=1.5)


def _name_clusters(ax: Axes, summary: Summary) -> None:
    k, shares = len(summary.clusters), summary.sizes / summary.sizes.sum()
    names = [shortened(text(cluster), LONGEST_TITLE) for cluster in summary.clusters]
    if k <= MOST_WRITTEN:
        names = [f"{name}\n({percent(share)})" for name, share in zip(names, shares, strict=True)]
    step = (k - 1) // MOST_NAMED + 1
    longest = max(len(text(cluster)) for cluster in summary.clusters)
    is_crowded = longest > (LONGEST_CELL if k <= MOST_WRITTEN else 2)
    ax.set_xticks(range(0, k, step), names[::step], rotation=90 * is_crowded, **PLAIN)
    ax.set_xlabel("cluster, and its share of the whole" if k <= MOST_WRITTEN else "cluster")
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")

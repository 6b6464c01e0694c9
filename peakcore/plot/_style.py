"""Axes, colours and text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
lazy from matplotlib import pyplot

from peakcore._base.types import Floats, Indices
from peakcore._inputs.names import Names

# Users' text stays text: neither dollar signs nor backslashes are markup.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
PLOT = """
Returns
-------
matplotlib Axes
"""
NOISE = (0.75, 0.75, 0.75)
PALETTE = np.array(
    [*map(colormaps["tab20"], [0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19])]
)[:, :3]
MOST_IN_A_LEGEND = 12


def axes(ax: Axes | None, **options: Any) -> Any:
    if ax is not None:
        return ax
    return pyplot.figure(layout="constrained").add_subplot(**options)


def colours(codes: Indices) -> Floats:
    return np.vstack([PALETTE, NOISE])[np.where(codes < 0, -1, codes % len(PALETTE))]


def column_titles(names: Names, n_columns: int) -> list[str]:
    return [f"column {j}" for j in range(n_columns)] if names is None else list(map(str, names))


def shortened(name: object, most: int) -> str:
    """On one line, and without its middle if it is longer: names often differ only at the end."""
    text, tail = " ".join(str(name).splitlines()), (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[-tail:]}"


def label_axes(ax: Axes, titles: Sequence[str]) -> None:
    ax.set_xlabel(titles[0], **PLAIN)
    if len(titles) > 1:
        ax.set_ylabel(titles[1], **PLAIN)


def legend(ax: Axes, names: Sequence[object], noise: bool, title: str | None = None) -> None:
    if len(names) > MOST_IN_A_LEGEND:
        return
    shades = colours(np.array([*range(len(names)), *[-1] * noise]))
    marks = [Line2D([], [], marker="o", linestyle="", color=tuple(shade)) for shade in shades]
    box = ax.legend(marks, ["?"] * len(marks), title=title, **BESIDE)
    for text, name in zip(box.get_texts(), [*names, "noise"], strict=False):
        text.set(text=str(name), **PLAIN)

"""Named ticks whose labels never overlap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Locator

from peakcore.plot._style import PLAIN

LINE_HEIGHT = 1.25  # in font sizes


def name_ticks(axis: Axis, places: Sequence[float], names: Sequence[str], **style: Any) -> None:
    """For rising places, and labels of one line that stand at a right angle to the axis."""
    axis.set_ticks(places, names, **style, **PLAIN)
    axis.set_major_locator(_WithRoom(places))


class _WithRoom(Locator):
    """Decides at each drawing, since a layout, a resized window or a zoom changes the room."""

    def __init__(self, places: Sequence[float]) -> None:
        self.places = places

    def __call__(self) -> list[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        length = axis.axes.bbox.size["xy".index(axis.axis_name)] * 72 / axis.figure.dpi
        line = LINE_HEIGHT * axis.majorTicks[0].label1.get_fontsize()
        step, last, shown = line * (high - low) / max(length, 1), -np.inf, []
        for place in self.places:
            if low <= place <= high and place - last >= step * (1 - 1e-9):
                shown.append(last := place)
        return shown

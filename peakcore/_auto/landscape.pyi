from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakcore._base.types import Floats, Indices

POWER: int

def smoothed(values: Floats, graph: NDArray[np.intc], k: int, times: int) -> Floats: ...
def basins(heights: Floats, graph: NDArray[np.intc], k: int) -> tuple[Indices, int]: ...
def saddles(
    basin: Indices, radii: Floats, graph: NDArray[np.intc], lengths: Floats
) -> tuple[Indices, Floats]: ...
def merge(
    pairs: Indices,
    widths: Floats,
    sums: NDArray[Any],
    least_count: float,
    least_weight: float,
    k: float,
    n: float,
    most_dimensions: float,
) -> Indices: ...
def voted(labels: Indices, graph: NDArray[np.intc]) -> Indices: ...

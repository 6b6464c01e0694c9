import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices

class Packing:
    def __init__(
        self, amounts: Floats, lo: Floats, hi: Floats, cannot: Indices, team: Team
    ) -> None: ...
    def start_from(self, listed: NDArray[np.intc], costs: Floats, slots: Indices) -> None: ...
    def pack(
        self,
        prices: Floats,
        margins: Floats,
        stiffnesses: Floats,
        fines: Floats,
        first_with_trades: int,
    ) -> bool: ...
    def improve(self, n_sweeps: int) -> None: ...

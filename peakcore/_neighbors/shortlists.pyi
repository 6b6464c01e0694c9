from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.codes import Trial
from peakcore._metrics.space import Space

class Side(NamedTuple):
    space: Space
    rows: Indices
    names: NDArray[np.intc]

class Shortlists:
    names: NDArray[np.intc]
    distances: Floats
    def __init__(
        self, queries: Side, targets: Side, k: int, within: float, trial: Trial, team: Team
    ) -> None: ...
    def take_chances(self) -> None: ...

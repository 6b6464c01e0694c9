import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def nearest_along(
    space: Space, sources: Indices, k: int, team: Team
) -> tuple[NDArray[np.intc], Floats]: ...

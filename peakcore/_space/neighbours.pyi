import numpy as np
from numpy.typing import NDArray

from peakcore._base.arguments import Floats
from peakcore._base.team import Team
from peakcore._space.index import Index

def neighbours(
    index: Index, k: int, team: Team, within: float = ...
) -> tuple[NDArray[np.intc], Floats]: ...

import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._neighbors.index import Index

def nearest_neighbors(
    index: Index, k: int, team: Team, within: float = ...
) -> tuple[NDArray[np.intc], Floats]: ...
def nearest_named(
    queries: Index,
    query_names: NDArray[np.intc],
    targets: Index,
    target_names: NDArray[np.intc],
    k: int,
    team: Team,
    within: float = ...,
) -> tuple[NDArray[np.intc], Floats]: ...

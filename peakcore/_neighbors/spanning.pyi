import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space
from peakcore._neighbors.index import Index

type _Lists = tuple[NDArray[np.intc], Floats]

def neighbour_lists(index: Index, least: int, team: Team) -> _Lists: ...
def spanning_tree(space: Space, team: Team) -> tuple[Indices, Floats]: ...
def spanning_edges(
    index: Index, lists: _Lists, cores: Floats, team: Team
) -> tuple[Indices, Floats]: ...

import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._neighbors.shortlists import Shortlists

def probe(
    lists: Shortlists, centers: Floats, starts: Indices, n_probes: int, team: Team
) -> None: ...
def add_reverse_edges(
    own_names: NDArray[np.intc], names: NDArray[np.intc], distances: Floats, team: Team
) -> None: ...

import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices

class Graph:
    n: int
    @staticmethod
    def of_neighbours(graph: NDArray[np.intc], row_weights: Floats, team: Team) -> Graph: ...
    def modularity(self, labels: Indices) -> float: ...
    def within(self, labels: Indices) -> Graph: ...
    def aggregated(self, labels: Indices) -> Graph: ...
    def communities(
        self, resolution: float, team: Team, labels: Indices | None = None
    ) -> Indices: ...


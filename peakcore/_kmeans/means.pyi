from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows

class Means:
    labels: Indices
    means: Floats
    sizes: Floats
    def __init__(
        self, X: Matrix, weights: Floats | None, centers: Floats, block_size: int = ...
    ) -> None: ...
    def adopt(self, labels: Indices, team: Team) -> float: ...
    def tallies(self) -> tuple[Floats, Indices]: ...

def averages(sums: Floats, members: Indices, means: Floats) -> Floats: ...
def inertia(
    X: Rows,
    weights: Floats | None,
    centers: Floats,
    labels: Indices | None,
    team: Team,
    squares: Floats | None = None,
) -> float: ...

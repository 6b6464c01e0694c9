from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

class Lloyd:
    centers: Floats
    labels: Indices
    means: Floats
    sizes: Floats
    team: Team
    def __init__(self, X: Matrix, weights: Floats | None, centers: Floats, team: Team) -> None: ...
    def assign(self) -> float: ...
    def adopt(self, labels: Indices) -> float: ...
    def move_to(self, centers: Floats) -> float: ...
    def tallies(self) -> tuple[Floats, Indices]: ...

def averages(sums: Floats, members: Indices, means: Floats) -> Floats: ...
def inertia(
    X: Matrix,
    weights: Floats | None,
    centers: Floats,
    labels: Indices | None,
    team: Team,
    squares: Floats | None = None,
) -> float: ...

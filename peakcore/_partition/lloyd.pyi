from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.team import Team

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

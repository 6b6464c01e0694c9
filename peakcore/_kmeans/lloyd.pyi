from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._kmeans.driver import LloydSteps
from peakcore._kmeans.means import Means

class Lloyd:
    centers: Floats
    labels: Indices
    means: Floats
    sizes: Floats
    clusters: Means
    team: Team
    def __init__(self, X: Matrix, weights: Floats | None, centers: Floats, team: Team) -> None: ...
    def assign(self) -> float: ...
    def move_to(self, centers: Floats) -> float: ...

def lloyd_steps(X: Rows, weights: Floats | None, centers: Rows, team: Team) -> LloydSteps: ...

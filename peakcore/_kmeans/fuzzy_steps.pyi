from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def fuzzy_step(
    X: Matrix, weights: Floats | None, centers: Floats, m: float, team: Team
) -> tuple[Floats, Floats, float]: ...
def fuzzy_memberships(X: Matrix, centers: Floats, m: float, team: Team) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def moments(
    X: Matrix, weights: Floats | None, origin: Matrix, team: Team, absolute: bool = False
) -> tuple[Floats, Floats]: ...
def rescaled(
    X: Matrix,
    origin: Matrix,
    shift: Floats | float,
    factor: Floats | float,
    team: Team,
    out: Floats | None = None,
) -> Floats: ...

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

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

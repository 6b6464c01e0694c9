from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

def moments(
    X: Matrix,
    weights: Floats | None,
    origin: Floats,
    unit: Floats,
    team: Team,
    absolute: bool = False,
) -> tuple[Floats, Floats]: ...
def rescaled(
    X: Matrix,
    origin: Floats,
    unit: Floats,
    team: Team,
    shift: Floats | float = 0,
    factor: Floats | float = 1,
) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def project(
    X: Matrix, origin: Floats, scale: Floats, axes: Floats, team: Team
) -> tuple[Floats, Floats]: ...
def gram(Z: Floats, team: Team) -> Floats: ...

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

def project(
    X: Matrix, origin: Floats, scale: Floats, axes: Floats, team: Team
) -> tuple[Floats, Floats]: ...
def gram(Z: Floats, team: Team) -> Floats: ...

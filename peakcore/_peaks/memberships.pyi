from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def memberships(X: Matrix, centers: Floats, scale: Floats, team: Team) -> Floats: ...

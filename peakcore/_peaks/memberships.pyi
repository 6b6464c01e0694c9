from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

def memberships(X: Matrix, centers: Floats, scale: Floats, team: Team) -> Floats: ...

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

def unit_rows(X: Matrix, team: Team, name: str = "X", weights: Floats | None = None) -> Floats: ...

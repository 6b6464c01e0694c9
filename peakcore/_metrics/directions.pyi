from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def unit_rows(X: Matrix, team: Team, name: str = "X", weights: Floats | None = None) -> Floats: ...

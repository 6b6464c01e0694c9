from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

def extent(X: Matrix, rows: Indices | None, team: Team) -> tuple[Floats, Floats]: ...

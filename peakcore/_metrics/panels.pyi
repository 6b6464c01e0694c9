from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

def pack(X: Matrix, rows: Indices | None, team: Team) -> Floats: ...

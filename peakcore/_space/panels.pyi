from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.team import Team

def pack(X: Matrix, rows: Indices | None, team: Team) -> Floats: ...

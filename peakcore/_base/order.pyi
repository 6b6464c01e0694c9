from peakcore._base.arguments import Indices, Mask, Matrix
from peakcore._base.team import Team

def sort_rows(X: Matrix, rows: Indices | None, team: Team) -> tuple[Indices, Mask]: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows

def extent(X: Rows, rows: Indices | None, team: Team) -> tuple[Floats, Floats]: ...

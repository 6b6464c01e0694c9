from collections.abc import Callable

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix, Rows
from peakcore._metrics.space import Space

def nearest_rows(X: Rows, Y: Rows, scale: Floats | None, team: Team) -> tuple[Indices, Floats]: ...
def nearest_labels(
    X: Rows,
    Y: Rows,
    scale: Floats | None,
    team: Team,
    check: Callable[[], object] | None = None,
) -> Indices: ...
def nearest_in(X: Matrix, space: Space, team: Team) -> tuple[Indices, Floats]: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._metrics.traits import Traits

class Space:
    points: Floats
    scale: Floats | None
    matrix: Matrix | None
    n: int
    triangular: bool
    exact_cost: float
    rough_cost: float
    def __init__(
        self,
        points: Floats,
        traits: Traits,
        scale: Floats | None = None,
        matrix: Matrix | None = None,
        matrix_rows: int = 0,
    ) -> None: ...
    def on(self, points: Floats) -> Space: ...
    def take(self, rows: Indices, team: Team) -> Space: ...
    traits: Traits
    def unfinished(self) -> Space: ...
    def largest_total(self, distance: float) -> float: ...
    def finished(self, totals: Floats) -> Floats: ...

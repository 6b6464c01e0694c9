from peakcore._base.arguments import Floats, Indices, Matrix
from peakcore._base.team import Team
from peakcore._simd.dispatch import Combine, Finish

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
        combine: Combine,
        finish: Finish,
        triangular: bool,
        p: float = 0,
        scale: Floats | None = None,
        matrix: Matrix | None = None,
    ) -> None: ...
    def on(self, points: Floats) -> Space: ...
    def take(self, rows: Indices, team: Team) -> Space: ...
    combine: Combine
    def unfinished(self) -> Space: ...
    def largest_total(self, distance: float) -> float: ...
    def finished(self, totals: Floats) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._metrics.source import Source
from peakcore._metrics.traits import Traits

class Space:
    points: Floats
    traits: Traits
    scale: Floats | None
    matrix: Matrix | None
    source: Source | None
    n: int
    d: int
    triangle: bool
    screens: bool
    exact_cost: float
    bound_cost: float
    def __init__(
        self,
        points: Matrix,
        traits: Traits,
        scale: Floats | None = None,
        matrix: Matrix | None = None,
        matrix_rows: int = 0,
        source: Source | None = None,
    ) -> None: ...
    def on(self, points: Matrix) -> Space: ...
    def take(self, rows: Indices, team: Team) -> Space: ...
    def reduced(self) -> Space: ...
    def in_radii(self, radius: float) -> Space: ...
    def to_reduced(self, distance: float) -> float: ...
    def to_distances(self, reduced: Floats, team: Team | None = None) -> Floats: ...

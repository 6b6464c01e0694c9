from peakcore._base.arguments import Floats
from peakcore._base.team import Team

class Gridding:
    error_per_weight: float
    n_nodes: float
    def __init__(
        self, lo: Floats, hi: Floats, scale: Floats, spacing: float, order: int
    ) -> None: ...
    def relative_error(self, n_points: int) -> float: ...
    def cost(self, n_points: float) -> float: ...
    def potentials(
        self, points: Floats, weights: Floats, targets: Floats, team: Team
    ) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._kde.sites import Sites
from peakcore._metrics.space import Space
from peakcore._neighbors.tree import Tree

class WeightedKDE(Sites):
    points: Floats
    weights: Floats
    scale: Floats
    order: Indices
    total_weight: float
    is_curved: bool
    tree: Tree
    def __init__(
        self,
        points: Floats,
        weights: Floats,
        scale: Floats,
        team: Team,
        curved: Space | None = None,
    ) -> None: ...
    def among(self, rows: Indices, weights: Floats, team: Team) -> WeightedKDE: ...
    def potentials(self, targets: Floats, team: Team, reach: float = 0) -> Floats: ...
    def pair_cost(self) -> float: ...
    def sums(
        self, targets: Floats, width: int, team: Team, reach: float = 0, negligible: float = ...
    ) -> Floats: ...
    def flat_sums(self, targets: Floats, reach: float, team: Team) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._neighbors.tree import Tree

class Sites:
    n: int
    d: int
    scale: Floats

class Cloud(Sites):
    points: Floats
    weights: Floats
    order: Indices
    total_weight: float
    tree: Tree
    def __init__(self, points: Floats, weights: Floats, scale: Floats, team: Team) -> None: ...
    def potentials(self, targets: Floats, team: Team) -> Floats: ...
    def sums(self, targets: Floats, width: int, team: Team) -> Floats: ...
    def pair_cost(self) -> float: ...

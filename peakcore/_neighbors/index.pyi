from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._metrics.space import Space
from peakcore._neighbors.tree import Tree

class Index:
    space: Space
    order: Indices
    tree: Tree
    n: int
    def __init__(self, space: Space, team: Team) -> None: ...
    def sweep_cost(self, meetings: float) -> float: ...

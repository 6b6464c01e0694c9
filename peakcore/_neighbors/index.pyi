from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._metrics.space import Space
from peakcore._neighbors.tree import Tree

class Index:
    space: Space
    order: Indices
    tree: Tree
    n: int
    leaf_size: int
    boxed: bool
    def __init__(self, space: Space, team: Team, leaf_size: int = 0) -> None: ...
    def among(self, places: Indices, team: Team) -> tuple[Index, Indices]: ...
    def search_cost(self, n_kept: float) -> float: ...

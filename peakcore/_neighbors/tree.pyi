from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

class Tree:
    depth: int
    first_leaf: int
    d: int
    order: Indices
    start: Indices
    stop: Indices
    split_dims: Indices
    split_values: Floats
    lo: Floats
    hi: Floats
    def __init__(
        self, X: Matrix, rows: Indices, depth: int, scale: Floats | None, grain: int, team: Team
    ) -> None: ...
    def node_sums(self, values: Floats | None) -> Floats: ...

def search_tree(X: Matrix, scale: Floats, grain: int, team: Team) -> Tree: ...

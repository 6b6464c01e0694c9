from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

class Tree:
    depth: int
    first_leaf: int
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

def search_tree(X: Matrix, scale: Floats, grain: int, team: Team) -> Tree: ...
def extent(X: Matrix, rows: Indices | None, team: Team) -> tuple[Floats, Floats]: ...

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows

class SparseLloyd:
    centers: SparseRows
    labels: Indices
    means: SparseRows
    sizes: Floats
    def __init__(
        self, X: SparseRows, weights: Floats | None, centers: Rows, team: Team
    ) -> None: ...
    def assign(self) -> float: ...
    def move_to(self, centers: Rows) -> float: ...

def sparse_squares(X: SparseRows, centers: Floats, labels: Indices | None) -> Floats: ...

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Rows

class SparseCenters:
    def __init__(self, centers: SparseRows) -> None: ...
    def nearest(
        self, rows: SparseRows, row_norms: Floats, team: Team, squares: Floats | None = None
    ) -> Indices: ...

def nearest_sparse(
    X: Rows, Y: Rows, scale: Floats | None, team: Team, squares: Floats | None = None
) -> Indices: ...

from typing import overload

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

@overload
def unit_rows(X: SparseRows, team: Team) -> SparseRows: ...
@overload
def unit_rows(X: Matrix, team: Team) -> Floats: ...

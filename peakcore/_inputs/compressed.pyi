from typing import Any

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team

def regular_rows(X: Any, team: Team) -> SparseRows | None: ...

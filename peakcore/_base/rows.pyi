from typing import Any

from numpy.typing import DTypeLike, NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

def aligned(count: int, dtype: DTypeLike) -> NDArray[Any]: ...
def gather(X: Matrix, rows: Indices, team: Team) -> Floats: ...
def all_within(X: Matrix, limit: float, team: Team) -> bool: ...

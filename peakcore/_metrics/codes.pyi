from peakcore._base.team import Team
from peakcore._base.types import Matrix

MOST_COLUMNS: int
TRIED_TARGETS: int

class Trial:
    bytes_pay: bool
    shorts_pay: bool
    def __init__(
        self, queries: Matrix, targets: Matrix, n_met: float, n_wanted: float, team: Team
    ) -> None: ...

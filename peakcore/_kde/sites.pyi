from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._metrics.space import Space

class Sites:
    n: int
    d: int
    n_leaves: int
    space: Space
    edges: Indices
    ranks: Indices
    def __init__(self, space: Space, rows: Indices | None, team: Team) -> None: ...

from enum import IntEnum

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

class Method(IntEnum):
    SINGLE = 0
    COMPLETE = 1
    AVERAGE = 2
    WEIGHTED = 3
    CENTROID = 4
    MEDIAN = 5
    WARD = 6
    MEDOID = 7

class Merging:
    def __init__(self, space: Space, weights: Floats, method: Method, team: Team) -> None: ...
    def run(self) -> tuple[Indices, Floats]: ...

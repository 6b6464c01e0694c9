from enum import IntEnum

from peakcore._base.arguments import Floats, Indices
from peakcore._base.team import Team
from peakcore._space.space import Space

class Method(IntEnum):
    COMPLETE = 0
    AVERAGE = 1
    WEIGHTED = 2
    CENTROID = 3
    MEDIAN = 4
    WARD = 5
    MEDOID = 6

class Merging:
    def __init__(self, space: Space, weights: Floats, method: Method, team: Team) -> None: ...
    def run(self) -> tuple[Indices, Floats]: ...

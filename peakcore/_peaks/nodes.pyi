from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._kde.sites import Sites

class Nodes(Sites):
    def __init__(self, axes: list[Floats], scale: Floats) -> None: ...
    def potentials(self, points: Floats, weights: Floats, team: Team) -> Floats: ...

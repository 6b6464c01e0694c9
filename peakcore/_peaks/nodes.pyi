from peakcore._base.arguments import Floats
from peakcore._base.team import Team
from peakcore._peaks.cloud import Sites

class Nodes(Sites):
    def __init__(self, axes: list[Floats], scale: Floats) -> None: ...
    def potentials(self, points: Floats, weights: Floats, team: Team) -> Floats: ...

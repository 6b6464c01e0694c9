from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices

def halving_order(points: Floats, width: int, team: Team) -> Indices: ...

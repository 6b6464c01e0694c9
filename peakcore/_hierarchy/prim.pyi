from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def prim(space: Space, team: Team) -> tuple[Indices, Floats]: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def divide(space: Space, weights: Floats, team: Team) -> tuple[Indices, Floats]: ...

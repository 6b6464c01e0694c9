from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def mean_distances(space: Space, ends: Indices, team: Team) -> tuple[Floats, Floats]: ...

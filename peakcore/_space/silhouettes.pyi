from peakcore._base.arguments import Floats, Indices
from peakcore._base.team import Team
from peakcore._space.space import Space

def mean_distances(space: Space, ends: Indices, team: Team) -> tuple[Floats, Floats]: ...

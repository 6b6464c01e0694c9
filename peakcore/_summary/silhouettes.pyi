from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def cluster_distances(
    space: Space, weights: Floats, ends: Indices, sizes: Floats, team: Team
) -> tuple[Floats, Floats]: ...

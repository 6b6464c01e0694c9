from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
from peakcore._neighbors.index import Index

def find_cores(
    index: Index, weights: Floats | None, reach: float, min_samples: float, team: Team
) -> Mask: ...
def connect(index: Index, core: Mask, reach: float, team: Team) -> Indices: ...

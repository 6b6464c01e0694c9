from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._neighbors.index import Index

def walk(
    index: Index, cores: Floats, reach: float, team: Team
) -> tuple[Indices, Floats, Indices]: ...
def valleys(
    plot: Floats, before: Indices, xi: float, min_samples: float, least_size: float, correct: bool
) -> Indices: ...

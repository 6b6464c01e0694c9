from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._neighbors.index import Index

def optics_order(
    index: Index, cores: Floats, twins: Indices, reach: float, team: Team
) -> tuple[Indices, Floats, Indices]: ...

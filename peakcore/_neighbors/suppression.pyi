from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._neighbors.index import Index

def suppressors(index: Index, reach: float, team: Team) -> Indices: ...

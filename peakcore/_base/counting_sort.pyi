from peakcore._base.team import Team
from peakcore._base.types import Indices

def sorted_by(labels: Indices, team: Team) -> tuple[Indices, Indices]: ...

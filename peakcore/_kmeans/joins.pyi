from peakcore._base.team import Team
from peakcore._base.types import Floats

def merged(given_centers: Floats, given_sizes: Floats, k: int, team: Team) -> Floats: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Mask

def step_uphill(
    points: Floats, previous: Floats, sums: Floats, scale: Floats, arrived: float, team: Team
) -> Mask: ...

from peakcore._base.team import Team
from peakcore._base.types import Matrix

def asymmetry(D: Matrix, team: Team) -> tuple[float, float, float]: ...

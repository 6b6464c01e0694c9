from peakcore._base.arguments import Matrix
from peakcore._base.team import Team

def asymmetry(D: Matrix, team: Team) -> tuple[float, float, float]: ...

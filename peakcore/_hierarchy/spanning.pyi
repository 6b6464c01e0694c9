from peakcore._base.arguments import Floats, Indices
from peakcore._base.team import Team
from peakcore._space.space import Space

def spanning_tree(space: Space, team: Team) -> tuple[Indices, Floats]: ...

from peakcore._auto.weighted_graph import Graph
from peakcore._base.team import Team
from peakcore._base.types import Indices

def communities(
    graph: Graph, resolution: float, team: Team, labels: Indices | None = None
) -> Indices: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.merging import Merging, Method
from peakcore._metrics.space import Space

class Connected(Merging):
    def __init__(
        self,
        space: Space,
        weights: Floats,
        method: Method,
        pairs: Indices,
        n_components: int,
        team: Team,
    ) -> None: ...
    def components(self) -> Indices: ...

class ConnectedCenters(Connected):
    def among_components(self) -> tuple[Space, Floats]: ...

class ConnectedRows(Connected):
    def among_components(self) -> tuple[Space, Floats]: ...

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices

class Agglomeration:
    def __init__(
        self,
        pairs: Indices,
        sums: Floats,
        sizes: Floats,
        weights: Floats,
        heights: Floats,
        team: Team,
    ) -> None: ...
    def run(self, least_weight: float) -> tuple[Indices, Indices]: ...

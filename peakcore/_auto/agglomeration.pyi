from peakcore._auto.profiles import Profiles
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

class ShapeAgglomeration(Agglomeration):
    def judge_by(
        self,
        profiles: Profiles | None,
        starts: Indices,
        k: int,
        rows_in_radius: float,
        dimension: float,
    ) -> None: ...
    def recut(self, roots: Indices) -> None: ...

from peakcore._auto.agglomeration import Agglomeration
from peakcore._auto.profiles import Profiles
from peakcore._base.types import Indices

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

from peakcore._base.types import Floats, Mask

class Profiles:
    def __init__(
        self,
        rows: Floats,
        n_rows: int,
        is_projection: bool,
        least_weight: float,
        rows_in_radius: float,
    ) -> None: ...
    def best_cut(self, axes: Floats) -> Mask | None: ...
    def is_blob(self) -> bool: ...

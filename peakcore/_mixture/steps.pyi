from typing import Any

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

class EMPasses:
    points: Floats
    def __init__(
        self,
        X: Matrix,
        columns: Indices,
        origin: Floats,
        scale: Floats,
        weights: Floats | None,
        team: Team,
    ) -> None: ...
    def gather_moments(
        self,
        means: Floats,
        whiteners: Floats | None,
        offsets: Floats | None,
        full_covariance: bool,
        labels: Indices | None = None,
    ) -> tuple[float, Floats, Floats, Floats]: ...
    def evaluate(
        self,
        means: Floats,
        whiteners: Floats,
        offsets: Floats,
        winners: Any = None,
        log_densities: Any = None,
        shares: Any = None,
    ) -> float: ...

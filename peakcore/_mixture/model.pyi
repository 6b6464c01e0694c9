from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._mixture.density import Density

class Moments:
    log_likelihood: float

class Family:
    shape: str
    has_matrices: bool
    has_noise: bool
    d: int
    least_rows: int
    column_starts: Indices
    def __init__(
        self,
        shape: str,
        units: Floats,
        team: Team,
        *,
        floor: Floats | None = None,
        ridge: Floats | None = None,
        level_starts: Indices | None = None,
        log_widths: Floats | None = None,
    ) -> None: ...
    def n_parameters(self, k: int) -> int: ...
    def model(
        self,
        weights: Floats,
        means: Floats,
        covariances: Floats,
        probabilities: Floats | None = None,
    ) -> Model: ...
    def maximize(self, moments: Moments) -> Model: ...

class Model:
    family: Family
    values: Floats
    density: Density
    k: int
    weights: Floats
    means: Floats
    covariances: Floats
    probabilities: Floats
    def __init__(self, family: Family, values: Floats) -> None: ...
    def extrapolated(self, once: Model, twice: Model, longest: float) -> tuple[Model, float]: ...

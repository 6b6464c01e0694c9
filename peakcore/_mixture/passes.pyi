from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._mixture.density import Density
from peakcore._mixture.model import Moments

class Ranking(NamedTuple):
    winners: Indices
    runners_up: Indices
    doubts: Floats
    log_densities: Floats

class Observations:
    numbers: Floats
    codes: NDArray[np.intc]
    weights: Floats
    n: int
    d: int
    n_levels: int
    total_weight: float
    has_gaps: bool
    team: Team
    def __init__(
        self,
        numbers: Floats,
        codes: NDArray[np.intc],
        n_levels: int,
        weights: Floats | None,
        has_gaps: bool,
        team: Team,
    ) -> None: ...
    def take(self, rows: Indices, weights: Floats) -> Observations: ...
    def moments(self, density: Density, with_matrices: bool) -> Moments: ...
    def moments_of_labels(
        self, density: Density, labels: Indices, with_matrices: bool
    ) -> Moments: ...
    def log_likelihood(self, density: Density) -> float: ...
    def log_densities(self, density: Density) -> Floats: ...
    def responsibilities(self, density: Density) -> Floats: ...
    def winners(self, density: Density) -> Indices: ...
    def ranking(self, density: Density) -> Ranking: ...

def blank_numbers(n: int, d: int) -> Floats: ...

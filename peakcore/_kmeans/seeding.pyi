import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix

def plus_plus(
    X: Matrix, weights: Floats | None, k: int, rng: np.random.Generator, team: Team
) -> Floats: ...

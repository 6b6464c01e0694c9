import numpy as np

from peakcore._base.arguments import Floats, Matrix
from peakcore._base.team import Team

def plus_plus(
    X: Matrix, weights: Floats | None, k: int, rng: np.random.Generator, team: Team
) -> Floats: ...

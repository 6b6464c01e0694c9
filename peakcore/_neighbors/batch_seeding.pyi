import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix

def batches_pay(n: int, d: int, k: int) -> bool: ...
def plus_plus_in_batches(
    X: Matrix, weights: Floats | None, k: int, rng: np.random.Generator, team: Team
) -> Indices: ...

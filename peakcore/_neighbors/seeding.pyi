import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space

def plus_plus(
    space: Space,
    weights: Floats | None,
    k: int,
    rng: np.random.Generator,
    team: Team,
    n_trials: int = 0,
) -> Indices: ...

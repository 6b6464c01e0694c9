from peakcore._base.types import Floats, Indices

def valleys(
    plot: Floats, before: Indices, xi: float, min_samples: float, least_size: float, correct: bool
) -> Indices: ...

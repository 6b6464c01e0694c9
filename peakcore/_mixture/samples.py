"""The samples that stand for many observations."""

import numpy as np

from peakcore._base.samples import even_sample
from peakcore._mixture.passes import Observations


def sample_of(data: Observations, size: int) -> Observations:
    """It weighs no more than its size, since it holds no more evidence than that."""
    if data.n <= size:
        return data
    rows, weights = even_sample(data.weights, size)
    copies = np.rint(weights * size / data.total_weight)
    return data.take(rows, copies * min(1, data.total_weight / size))

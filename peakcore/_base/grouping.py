"""Sums by label."""

from typing import cast

import numpy as np

from peakcore._base.types import Floats, Indices


def sums_by(labels: Indices, values: Floats, count: int = 0) -> Floats:
    """`np.bincount` with weights, whose stub claims integers."""
    return cast(Floats, np.bincount(labels, values, count))

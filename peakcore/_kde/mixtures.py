"""A kernel of arcs as a sum of Gaussians of chords, which a mesh can convolve."""

from typing import NamedTuple

import numpy as np

from peakcore._kde.weighted import WeightedKDE

RATES = (0.88, 1, 1.12, 1.26, 1.42)
# The fit is made and checked at so many exponents, up to where every term has vanished.
N_CHECKED, LAST_EXPONENT = 4000, 50


class KernelMixture(NamedTuple):
    """Σ height * exp(-rate * t), for t = D² / 2σ², is within `error` of the kernel."""

    terms: tuple[tuple[float, float], ...]
    error: float


ONE_GAUSSIAN = KernelMixture(((1, 1),), 0)


def mixture_for(kde: WeightedKDE) -> KernelMixture:
    if not kde.is_curved:
        return ONE_GAUSSIAN
    longest = min(4, LAST_EXPONENT / (4 * kde.scale[0] ** 2))
    chords = np.linspace(0, longest, N_CHECKED)  # squared, on the unit sphere
    gaussians = np.exp(-np.outer(4 * kde.scale[0] ** 2 * chords, RATES))
    kernel = np.exp(-4 * kde.space.to_distances(chords))
    heights = np.linalg.lstsq(gaussians, kernel, rcond=1e-9)[0]
    # Between the points checked, so smooth a difference grows by far less than this factor.
    error = 1.1 * float(np.abs(gaussians @ heights - kernel).max()) + 1e-15
    return KernelMixture(tuple(zip(heights.tolist(), RATES, strict=True)), error)

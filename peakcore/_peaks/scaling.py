"""From `radius`, `sigma` and `bounds` to the width of the kernel."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._inputs.arguments import one_of
from peakcore._inputs.arrays import Data, read_like, unshifted
from peakcore._inputs.names import per_column
from peakcore._peaks.picking import Rules
from peakcore._peaks.radius import auto_reach

Radius: TypeAlias = ArrayLike | Literal["auto"]

RADIUS_IN_SIGMAS = math.sqrt(8)


class Widths(NamedTuple):
    """Of the kernels, along each column."""

    radius: Floats
    sigma: Floats
    scale: Floats  # D is the length of (x - y) * scale; 0 for a constant column


def kernel_widths(
    radius: object,
    sigma: object,
    box: tuple[Floats, Floats],
    data: Data,
    sample: Callable[[], tuple[Floats, Floats]],
    rules: Rules,
    team: Team,
) -> Widths:
    """`sample` gives the weighted rows that an automatic radius is chosen on."""
    lo, hi = box
    varies = hi > lo
    span = np.where(varies, hi - lo, 2e-4 * (1 + np.abs(unshifted(lo, data.shifts))))
    automatic = isinstance(radius, str) and one_of("radius", radius, ["auto"])
    if sigma is not None and not automatic:
        raise ValueError("give radius or sigma, not both: each sets the width of the kernels")
    if sigma is not None:
        sigmas = per_column("sigma", sigma, len(span), data.names)
        radii = sigmas * RADIUS_IN_SIGMAS / span
    else:
        if automatic:
            radius = auto_reach(*sample(), span, rules, team) / span
        radii = per_column("radius", radius, len(span), data.names)
        sigmas = radii * span / RADIUS_IN_SIGMAS
    if radii[varies].min(initial=1) < 1e-100 or sigmas.min() < 1e-300:
        raise ValueError("radius is too small: the limit is 1e-100, and a sigma of 1e-300")
    return Widths(radii, sigmas, varies / (sigmas * RADIUS_IN_SIGMAS))


def read_bounds(bounds: object, data: Data, team: Team) -> Floats:
    n_columns = data.values.shape[1]
    box = read_like(bounds, n_columns, data.names, data.shifts, team, "bounds")
    if len(box) != 2:
        raise ValueError(f"bounds must have shape (2, {n_columns}), lows then highs: {box.shape}")
    if (box[0] > box[1]).any():
        raise ValueError(
            f"bounds has its low above its high in column {np.argmax(box[0] > box[1])}"
        )
    return box.astype(np.float64)

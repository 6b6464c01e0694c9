"""From `radius`, `sigma` and `bounds` to the width of the kernel."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Rows
from peakcore._inputs.arguments import one_of
from peakcore._inputs.arrays import Data, read_like, unshifted
from peakcore._inputs.names import per_column
from peakcore._peaks.picking import Rules
from peakcore._peaks.radius import auto_reach

type Radius = ArrayLike | Literal["auto"]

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
    data: Data[Rows],
    sample: Callable[[], tuple[Rows, Floats]],
    rules: Rules,
    team: Team,
) -> Widths:
    """`sample` gives the weighted rows that an automatic radius is chosen on."""
    lo, hi = box
    varies = hi > lo
    span = np.where(varies, hi - lo, 2e-4 * (1 + np.abs(unshifted(lo, data.shifts))))
    automatic = is_automatic(radius, sigma)
    if sigma is not None:
        sigmas = per_column("sigma", sigma, len(span), data.names)
        radii = sigmas * RADIUS_IN_SIGMAS / span
    else:
        if automatic:
            radius = auto_reach(*sample(), span, rules, team) / span
        radii = per_column("radius", radius, len(span), data.names)
        sigmas = radii * span / RADIUS_IN_SIGMAS
    require_wide_enough(radii[varies], sigmas)
    return Widths(radii, sigmas, varies / (sigmas * RADIUS_IN_SIGMAS))


def is_automatic(radius: object, sigma: object) -> bool:
    automatic = isinstance(radius, str) and bool(one_of("radius", radius, ["auto"]))
    if sigma is not None and not automatic:
        raise ValueError("give radius or sigma, not both: each sets the width of the kernels")
    return automatic


def require_wide_enough(radii: Floats, sigmas: Floats) -> None:
    if radii.min(initial=1) < 1e-100 or sigmas.min() < 1e-300:
        raise ValueError("radius is too small: the limit is 1e-100, and a sigma of 1e-300")


def clipped(rows: Rows, lo: Floats, hi: Floats) -> Rows:
    if not isinstance(rows, SparseRows):
        return np.clip(rows, lo, hi)
    has_zeros = np.bincount(rows.columns, minlength=len(lo)) < len(rows)
    if len(gapped := np.flatnonzero(has_zeros & ((lo > 0) | (hi < 0)))):
        raise ValueError(f"bounds leave out 0 in column {gapped[0]}, where sparse rows have it")
    return rows.with_values(rows.values.clip(lo[rows.columns], hi[rows.columns]))


def read_bounds(bounds: object, data: Data[Rows], team: Team) -> Floats:
    n_columns = data.values.shape[1]
    box = read_like(bounds, n_columns, data.names, data.shifts, team, "bounds")
    if len(box) != 2:
        raise ValueError(f"bounds must have shape (2, {n_columns}), lows then highs: {box.shape}")
    if (box[0] > box[1]).any():
        raise ValueError(
            f"bounds has its low above its high in column {np.argmax(box[0] > box[1])}"
        )
    return box.astype(np.float64)

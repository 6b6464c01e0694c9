"""From `radius`, `sigma` and `bounds` to the points that peaks are sought among."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import Floats, Indices, Mask, Matrix, one_of, per_column
from peakcore._base.distinct import merge_equal
from peakcore._base.inputs import Data, present_rows, read, read_like, read_weights, unshifted
from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.picking import USUAL_RULES, Rules
from peakcore._peaks.radius import auto_reach
from peakcore._space.tree import extent

Radius: TypeAlias = ArrayLike | Literal["auto"]

RADIUS_IN_SIGMAS = math.sqrt(8)


@dataclass(frozen=True)
class Landscape:
    """Checked rows, with the width of the bell that stands on each."""

    data: Data
    clipped: Matrix
    weights: Floats | None
    rows: Indices  # of positive weight, in lexicographic order
    is_first: Mask  # of its run of equal rows, for each of `rows`
    lo: Floats
    hi: Floats
    radius: Floats
    sigma: Floats
    scale: Floats  # D is the length of (x - y) * scale; 0 for a constant column

    def cloud(self, team: Team) -> tuple[Indices, Cloud]:
        """The distinct rows, and their cloud."""
        rows, weights = merge_equal(self.rows, self.is_first, self.weights)
        return rows, Cloud(gather(self.clipped, rows, team), weights, self.scale, team)


def survey(
    X: object,
    radius: object,
    sigma: object,
    bounds: object,
    sample_weight: object,
    team: Team,
    rules: Rules = USUAL_RULES,
) -> Landscape:
    data = read(X, team)
    n_rows, n_columns = data.values.shape
    weights = read_weights(sample_weight, n_rows, team)
    present = present_rows(weights)
    clipped = data.values
    if bounds is None:
        lo, hi = extent(clipped, present, team)
    else:
        lo, hi = _read_bounds(bounds, data, team)
        clipped = np.clip(clipped, lo, hi)

    varies = hi > lo
    span = np.where(varies, hi - lo, 2e-4 * (1 + np.abs(unshifted(lo, data.shifts))))
    automatic = isinstance(radius, str) and one_of("radius", radius, ["auto"])
    if sigma is not None and not automatic:
        raise ValueError("give radius or sigma, not both: each sets the width of the bells")
    rows, is_first = sort_rows(clipped, present, team)
    if sigma is not None:
        sigmas = per_column("sigma", sigma, n_columns)
        radii = sigmas * RADIUS_IN_SIGMAS / span
    else:
        if automatic:
            distinct = merge_equal(rows, is_first, weights)
            radius = auto_reach(clipped, *distinct, span, rules, team) / span
        radii = per_column("radius", radius, n_columns)
        sigmas = radii * span / RADIUS_IN_SIGMAS
    if radii[varies].min(initial=1) < 1e-100 or sigmas.min() < 1e-300:
        raise ValueError("radius is too small: the limit is 1e-100, and a sigma of 1e-300")
    scale = varies / (sigmas * RADIUS_IN_SIGMAS)
    return Landscape(data, clipped, weights, rows, is_first, lo, hi, radii, sigmas, scale)


def _read_bounds(bounds: object, data: Data, team: Team) -> Floats:
    n_columns = data.values.shape[1]
    box = read_like(bounds, n_columns, data.names, data.shifts, team, "bounds")
    if len(box) != 2:
        raise ValueError(f"bounds must have shape (2, {n_columns}), lows then highs: {box.shape}")
    if (box[0] > box[1]).any():
        raise ValueError(
            f"bounds has its low above its high in column {np.argmax(box[0] > box[1])}"
        )
    return box.astype(np.float64)

"""From `radius`, `sigma` and `bounds` to the points that peaks are sought among."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.arguments import Floats, Indices, Mask, Matrix, one_of, per_column
from peakcore._base.distinct import even_sample, merge_equal
from peakcore._base.inputs import (
    Data,
    Shifts,
    present_rows,
    read,
    read_like,
    read_weights,
    unshifted,
)
from peakcore._base.order import sort_rows
from peakcore._base.rows import gather
from peakcore._base.team import Team
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.picking import USUAL_RULES, Rules
from peakcore._peaks.radius import auto_reach, sample_size
from peakcore._space.tree import extent

Radius: TypeAlias = ArrayLike | Literal["auto"]

RADIUS_IN_SIGMAS = math.sqrt(8)


class Widths(NamedTuple):
    """Of the bells, along each column."""

    radius: Floats
    sigma: Floats
    scale: Floats  # D is the length of (x - y) * scale; 0 for a constant column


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
    widths: Widths

    @property
    def scale(self) -> Floats:
        return self.widths.scale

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
    weights = read_weights(sample_weight, len(data.values), team)
    present = present_rows(weights)
    clipped = data.values
    if bounds is None:
        lo, hi = extent(clipped, present, team)
    else:
        lo, hi = read_bounds(bounds, data, team)
        clipped = np.clip(clipped, lo, hi)
    rows, is_first = sort_rows(clipped, present, team)

    def sample() -> tuple[Floats, Floats]:
        distinct, merged = merge_equal(rows, is_first, weights)
        if len(distinct) > (size := sample_size(len(distinct))):
            places, merged = even_sample(merged, size)
            distinct = distinct[places]
        return gather(clipped, distinct, team), merged

    widths = bell_widths(radius, sigma, lo, hi, data.shifts, sample, rules, team)
    return Landscape(data, clipped, weights, rows, is_first, lo, hi, widths)


def bell_widths(
    radius: object,
    sigma: object,
    lo: Floats,
    hi: Floats,
    shifts: Shifts,
    sample: Callable[[], tuple[Floats, Floats]],
    rules: Rules,
    team: Team,
) -> Widths:
    """`sample` gives the weighted rows that an automatic radius is chosen on."""
    varies = hi > lo
    span = np.where(varies, hi - lo, 2e-4 * (1 + np.abs(unshifted(lo, shifts))))
    automatic = isinstance(radius, str) and one_of("radius", radius, ["auto"])
    if sigma is not None and not automatic:
        raise ValueError("give radius or sigma, not both: each sets the width of the bells")
    if sigma is not None:
        sigmas = per_column("sigma", sigma, len(span))
        radii = sigmas * RADIUS_IN_SIGMAS / span
    else:
        if automatic:
            radius = auto_reach(*sample(), span, rules, team) / span
        radii = per_column("radius", radius, len(span))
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

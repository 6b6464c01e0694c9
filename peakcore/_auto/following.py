"""Which fitted point a new row takes its labels from."""

import numpy as np

from peakcore._auto.view import View, seen_in
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._metrics.space import Space
from peakcore._neighbors.predicting import (
    nearest_or_equal,
    nearest_several,
)


def follow(
    rows: Floats, view: View, space: Space, labels: Indices, reaches: Floats, k: int, team: Team
) -> Indices:
    """For each new row, the point whose labels it takes, or -1."""
    rows, is_beyond = seen_in(view, rows, team)
    rows = rows.astype(space.points.dtype, copy=False)  # So that a training row meets itself.
    if k == 1:
        nearest, apart = nearest_or_equal(rows, space, team)
        nearest, apart = nearest[:, None], apart[:, None]
    else:
        nearest, apart = nearest_several(space, None, min(k, space.n), team, rows)
    return np.where(is_beyond, -1, guides_among(nearest, apart, labels, reaches))


def guides_among(nearest: Indices, apart: Floats, labels: Indices, reaches: Floats) -> Indices:
    """The nearest of the points with the commonest label. A training row follows itself."""
    guides = nearest[:, 0]
    if nearest.shape[1] > 1:
        if (is_missing := nearest < 0).any():
            nearest = np.where(is_missing, guides[:, None], nearest)
            apart = np.where(is_missing, apart[:, :1], apart)
        votes = labels.astype(np.intc).take(nearest.T)
        support = np.zeros(votes.shape, np.uint8)
        for voter in votes:
            support += votes == voter
        winners = nearest[np.arange(len(nearest)), support.argmax(axis=0)]
        guides = np.where(apart[:, 0] <= 1e-9 * apart[:, -1], guides, winners)
    is_reached = apart[:, 0] <= reaches[nearest[:, 0]]
    return np.where(is_reached, guides, -1)

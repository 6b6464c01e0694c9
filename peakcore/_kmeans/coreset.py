"""A weighted sample that keeps the cost of any centres, rare far rows included."""

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.samples import sample_by_ends
from peakcore._base.types import Floats, Indices


def coreset(
    labels: Indices, squares: Floats, weights: Floats, offsets: Floats
) -> tuple[Indices, Floats]:
    """Rows are drawn by their weight, by their cluster's rarity and by their cost under some rough
    centres (Bachem, Lucic and Krause, 2018). It has about as many places as offsets."""
    sizes = sums_by(labels, weights)
    chances = weights / sizes.sum() + weights / sizes[labels] / np.count_nonzero(sizes)
    # The three parts sum to 3 at most, so a row with this chance is sure to be drawn.
    certainty = 3 / len(offsets)
    chances += _capped(weights * squares, certainty)
    sure, shares = np.flatnonzero(chances >= certainty), np.zeros(len(weights))
    chances[sure] = 0
    if chances.any():
        places, drawn = sample_by_ends(chances.cumsum(), offsets)
        shares[places] = drawn / chances[places].clip(1e-300)
    shares[sure] = 1
    places = np.flatnonzero(shares)
    return places, (weights * shares)[places]


def _capped(costs: Floats, most: float) -> Floats:
    """Shares of up to 1 in all. What the farthest rows cannot use goes to the next farthest."""
    shares, left = np.zeros(len(costs)), 1.0
    while left > 0 and (total := costs.sum()):
        if not (is_full := costs * (left / total) > most).any():
            return shares + costs * (left / total)
        shares[is_full], costs, left = most, costs * ~is_full, left - most * is_full.sum()
    return shares

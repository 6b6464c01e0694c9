"""The distance within which each row has a given weight, as OPTICS and HDBSCAN define it."""

import numpy as np
from numpy.typing import NDArray

from peakcore._base.resources import require_memory
from peakcore._base.slices import mapped
from peakcore._base.team import Team
from peakcore._base.types import Floats
from peakcore._neighbors.graph import nearest_neighbors
from peakcore._neighbors.index import Index

# A weight counts as reached within rounding.
ENOUGH = 1 - 1e-12


def neighbours_needed(weights: Floats, min_samples: float) -> int:
    """So many weigh enough even if they are the lightest."""
    if (needed := min_samples * ENOUGH - weights.min()) <= 0:
        return 0
    most = int(min(needed / weights.min() + 2, len(weights)))
    lightest = np.sort(np.partition(weights, most - 1)[:most])
    count = min(int(lightest.cumsum().searchsorted(needed)) + 1, len(weights) - 1)
    purpose = f"finding {count:,} neighbours of each row"
    require_memory(30 * count * len(weights), purpose, "dbscan would fit")
    return count


def reduced_cores(
    index: Index, weights: Floats, min_samples: float, reach: float, team: Team
) -> Floats:
    if not (k := neighbours_needed(weights, min_samples)):
        return _by_own_weight(weights, min_samples)
    return cores_from(nearest_neighbors(index, k, team, reach), k, weights, min_samples, team)


def _by_own_weight(weights: Floats, min_samples: float) -> Floats:
    return np.where(weights >= min_samples * ENOUGH, 0, np.inf)


def cores_from(
    lists: tuple[NDArray[np.intc], Floats], k: int, weights: Floats, min_samples: float, team: Team
) -> Floats:
    """From each place's nearest others, of which there are at least the k that are needed."""
    n, enough = len(weights), min_samples * ENOUGH
    if not k:
        return _by_own_weight(weights, min_samples)
    others = None if weights.min() == weights.max() else np.append(weights, 0)

    def cores(places: NDArray[np.intc], reduced: Floats, own: Floats) -> Floats:
        if others is None:
            reached = (places[:, k - 1] < n) & (k * own[0] >= enough - own[0])
            return np.where(reached, reduced[:, k - 1], np.inf)
        suffice = others[places[:, :k].clip(max=n)].cumsum(axis=1) >= enough - own[:, None]
        found = np.where(suffice[:, -1], reduced[np.arange(len(own)), suffice.argmax(1)], np.inf)
        return np.where(own >= enough, 0, found)

    return mapped(cores, team, *lists, weights, width=k)

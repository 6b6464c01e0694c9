"""Labels new rows by their nearest centre."""

from peakcore._base.arguments import Floats, Indices
from peakcore._base.inputs import Shifts, require_finite, unchecked_like
from peakcore._base.tables import Names
from peakcore._base.team import Team
from peakcore._space.search import nearest_labels


def nearest_centers(
    X: object, centers: Floats, scale: Floats | None, names: Names, shifts: Shifts, team: Team
) -> Indices:
    rows, names = unchecked_like(X, centers.shape[1], names, shifts)
    return nearest_labels(
        rows, centers, scale, team, lambda: require_finite(rows, names, "X", team)
    )

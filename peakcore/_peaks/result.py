"""The result of the peak methods."""

from collections.abc import Callable
from functools import partial

from peakcore._base.arguments import Floats, Indices
from peakcore._base.inputs import Data, Shifts, read_like, unshifted
from peakcore._base.resources import require_memory
from peakcore._base.results import result
from peakcore._base.tables import Names
from peakcore._base.team import Team
from peakcore._peaks.climbing import on_summits
from peakcore._peaks.cloud import Cloud
from peakcore._peaks.memberships import memberships
from peakcore._peaks.picking import Picks, Rules, fill_up
from peakcore._peaks.scaling import Landscape, Widths
from peakcore._space.predicting import nearest_centers
from peakcore._space.search import nearest_labels


@result
class Peaks:
    """Cluster centres found as peaks of density.

    Attributes
    ----------
    centers : (k, d) array, in the order found.
    indices : (k,) array of the centres' rows; None for `mountain`.
    heights : (k,) array of each centre's potential when it was picked.
    labels : (n,) array of each row's nearest centre.
    radius, sigma : (d,) arrays of the bell's width, as a share of each range and in its units.
    candidates, depth : the rows that the leaves put forward, and the depth of the tree; None
        except for `quick_mountain`.
    """

    centers: Floats
    indices: Indices | None
    heights: Floats
    labels: Indices
    radius: Floats
    sigma: Floats
    candidates: Indices | None
    depth: int | None
    _names: Names
    _shifts: Shifts
    _shifted_centers: Floats
    _scale: Floats

    def __repr__(self) -> str:
        k, d = self.centers.shape
        return f"Peaks({k} centres, {len(self.labels)} rows, {d} columns)"

    def predict(self, X: object, *, n_threads: int | None = None) -> Indices:
        """Label each row with its nearest centre, measured in radii."""
        with Team(n_threads) as team:
            return nearest_centers(
                X, self._shifted_centers, self._scale, self._names, self._shifts, team
            )

    def memberships(self, X: object, *, n_threads: int | None = None) -> Floats:
        """The (n, k) heights of the centres' bells at each row, scaled to sum to 1."""
        with Team(n_threads) as team:
            rows = read_like(X, len(self._scale), self._names, self._shifts, team)
            require_memory(8 * len(rows) * len(self.centers), "memberships", "predict would fit")
            return memberships(rows, self._shifted_centers, self._scale, team)


def finish(
    land: Landscape,
    rows: Indices | None,
    cloud: Callable[[], Cloud],
    picks: Picks,
    rules: Rules,
    team: Team,
    candidates: Indices | None = None,
    depth: int | None = None,
) -> Peaks:
    """The steps after picking. `rows` names the distinct points, if the centres are rows."""
    if rules.n_clusters is not None and len(picks.rows) < rules.n_clusters:
        picks = fill_up(picks, cloud().points, land.scale, rules.n_clusters, team)
    if rules.polish:
        picks = on_summits(picks, partial(cloud().sums, team=team), land.scale, rules, team)
    indices = None if rows is None else rows[picks.rows]
    labels = nearest_labels(land.data.values, picks.centers, land.scale, team)
    return peaks(picks, indices, labels, land.data, land.widths, candidates, depth)


def peaks(
    picks: Picks,
    indices: Indices | None,
    labels: Indices,
    data: Data,
    widths: Widths,
    candidates: Indices | None,
    depth: int | None,
) -> Peaks:
    return Peaks(
        centers=unshifted(picks.centers, data.shifts),
        indices=indices,
        heights=picks.heights,
        labels=labels,
        radius=widths.radius,
        sigma=widths.sigma,
        candidates=candidates,
        depth=depth,
        _names=data.names,
        _shifts=data.shifts,
        _shifted_centers=picks.centers,
        _scale=widths.scale,
    )

"""The rows as a method saw them: in its scale and its metric."""

from typing import Any, NamedTuple

import numpy as np

from peakcore._auto.cluster import Clusters
from peakcore._auto.embedding import embed
from peakcore._auto.view import coordinates_of
from peakcore._base.results import Result
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Matrix, Rows
from peakcore._choice.choose_k import Choice
from peakcore._density.grids import GridClusters
from peakcore._inputs.arrays import read_rows, rows_like
from peakcore._inputs.scales import scaled
from peakcore._inputs.tables import as_table, is_mixed
from peakcore._metrics.directions import unit_rows
from peakcore._metrics.encoding import Layout, encode, encode_like, layout_of, space_of
from peakcore._metrics.metrics import Gower, Haversine, Metric
from peakcore._metrics.records import records_like
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points, space_on
from peakcore._metrics.traits import traits_of
from peakcore._metrics.whitening import SELF_SCALED
from peakcore._mixture.frame import Frame
from peakcore._mixture.mixture import Mixture
from peakcore._peaks.result import Peaks


class Seen(NamedTuple):
    """Points whose straight distances stand for the method's, and its centres if they are not
    among them."""

    points: Rows
    centers: Floats | None = None


def chosen(labels: Any) -> Any:
    return labels.fit if isinstance(labels, Choice) else labels


def fit_of(X: Any, result: object, metric: Metric | None) -> Any:
    """The result, if it says how to see X. It does not if another metric is asked for, or if X has
    other columns, such as an embedding made for the picture."""
    if not isinstance(result, Result) or not hasattr(result, "labels"):
        return None
    if metric not in (None, getattr(result, "metric", None)):
        return None
    layout, table = layout_in(result), as_table(X)
    if table is not None and layout["names"] is not None:
        return result if set(layout["names"]) <= set(table.names) else None
    shape = np.shape(X if table is None else table)
    if len(shape) == 1 and getattr(result, "metric", None) == "precomputed":
        return result if shape[0] != layout["n_columns"] else None
    return result if (*shape, 1)[1] == layout["n_columns"] else None


def layout_in(fit: Any) -> Layout:
    if hasattr(fit, "_layout"):
        return fit._layout
    n_columns = len(fit._origin) if isinstance(fit, GridClusters) else fit.centers.shape[1]
    return layout_of(n_columns, fit._names, fit._shifts, scaling=getattr(fit, "_scaling", None))


def is_on_sphere(metric: Metric | None) -> bool:
    return isinstance(metric, Haversine) or metric == "haversine"


def has_own_axes(metric: Metric | None) -> bool:
    """Whether rows that are near along each column are near in this metric."""
    if metric is None or is_on_sphere(metric):
        return True
    return _has_coordinates(metric) and traits_of(metric).to_points is None


def _has_coordinates(metric: Metric) -> bool:
    if isinstance(metric, Gower) or metric in ("gower", "precomputed"):
        return False
    return traits_of(metric).coordinates


def seen_by(X: object, fit: Any, metric: Metric | None, team: Team) -> Seen:
    if isinstance(fit, Mixture):
        return _standardized(X, fit, team)
    if isinstance(fit, Clusters) and fit._embedding is not None:
        return Seen(embed(records_like(X, fit._layout, team), fit._embedding, team)[0])
    if metric is not None or (fit is None and is_mixed(X)):
        return _in_metric(X, fit, metric, team)
    return Seen(read_rows(X, team).values) if fit is None else _on_scale(X, fit, team)


def as_measured(X: object, fit: Any, metric: Metric | None, team: Team) -> tuple[Any, Any]:
    """Rows and a metric that give the method's own distances."""
    if fit is None:
        return X, metric
    if metric is None or getattr(fit, "_embedding", None) is not None:
        return seen_by(X, fit, metric, team).points, "euclidean"
    if (scaling := fit._layout["scaling"]) is None or metric in SELF_SCALED:
        return X, metric
    return scaled(_rows_of(X, fit, team), scaling, team), metric


def _rows_of(X: object, fit: Any, team: Team) -> Rows:
    layout = layout_in(fit)
    return rows_like(X, layout["n_columns"], layout["names"], layout["shifts"], team)


def _on_scale(X: object, fit: Any, team: Team) -> Seen:
    rows = _rows_of(X, fit, team)
    if isinstance(fit, GridClusters):
        return Seen(rows if isinstance(rows, SparseRows) else rows / fit._cell_size)
    centers = dense(fit._shifted_centers)
    if (radii := getattr(fit, "_scale", None)) is not None:
        points = rows.scaled(radii) if isinstance(rows, SparseRows) else rows * radii
        return Seen(points, centers * radii)
    points = scaled(rows, fit._scaling, team)
    return Seen(unit_rows(points, team) if getattr(fit, "_spherical", False) else points, centers)


def _standardized(X: object, fit: Mixture, team: Team) -> Seen:
    """Each level of a category is a column of 0 and 1, and a gap lies at its column's middle."""
    records, frame = records_like(X, fit._layout, team), Frame(*fit._frame)
    means = fit.means - np.array(fit._layout["shifts"] or 0, float)
    points: list[Matrix] = [np.nan_to_num(frame.standardized(records.numbers, team))]
    centers = [frame.standardized(means, team)]
    for codes, (levels, shares) in zip(
        records.categories.T, fit.probabilities.values(), strict=True
    ):
        usual = np.average(shares, axis=0, weights=fit.weights)
        points.append(
            np.where(np.isnan(codes)[:, None], usual, codes[:, None] == range(len(levels)))
        )
        centers.append(shares)
    return Seen(np.hstack(points), np.hstack(centers))


def _in_metric(X: object, fit: Any, metric: Metric | None, team: Team) -> Seen:
    if fit is None or metric is None or metric == "precomputed":
        encoded = encode(X, metric, team, takes_graph=True)
        space, metric = encoded.space, encoded.metric
    else:
        rows = encode_like(X, metric, fit._layout, team)
        if not isinstance(rows, SparseRows):
            rows = rows.astype(np.float64, copy=False)
        if fit._layout["codings"] is None:
            space = space_on(rows, traits_of(metric))
        else:
            space = space_of(dense(rows), metric, fit._layout)
    # Under correlation, sparse points still hold their means.
    if not _has_coordinates(metric) or (space.source is not None and space.traits.centred):
        return Seen(_by_distances(space, team))
    return Seen(kept_points(space), dense(fit._shifted_centers) if isinstance(fit, Peaks) else None)


def _by_distances(space: Space, team: Team) -> Floats:
    """An empty row has no distances. It goes in the middle, where it bends no axis."""
    if not (is_empty := np.isnan(space.points).all(axis=1)).any():
        return coordinates_of(space, team)
    found = coordinates_of(space.take(np.flatnonzero(~is_empty), team), team)
    points = np.tile(found.mean(axis=0), (space.n, 1))
    points[~is_empty] = found
    return points

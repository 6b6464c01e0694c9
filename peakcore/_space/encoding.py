"""From data and a `metric` argument to a space, and from new rows to points of that space."""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from peakcore._base.arguments import Floats, Indices, Mask, Matrix, one_of
from peakcore._base.distinct import merge_equal
from peakcore._base.inputs import Shifts, present_rows, read, read_like, read_weights, require_width
from peakcore._base.order import sort_rows
from peakcore._base.resources import require_memory
from peakcore._base.tables import Names, as_table, is_mixed
from peakcore._base.team import Team
from peakcore._simd.dispatch import Combine, Finish
from peakcore._space import gower
from peakcore._space.columns import read_columns
from peakcore._space.directions import unit_rows
from peakcore._space.metrics import Gower, Metric, Minkowski
from peakcore._space.pairwise import pairwise
from peakcore._space.precomputed import is_distance_matrix, require_nonnegative, stored_space
from peakcore._space.predicting import nearest_centers
from peakcore._space.search import nearest_in
from peakcore._space.space import Space

# How each metric combines the columns, its last step, and whether it obeys the triangle inequality.
NUMERIC = {
    "euclidean": (Combine.SQUARES, Finish.SQUARE_ROOT, True),
    "sqeuclidean": (Combine.SQUARES, Finish.NOTHING, False),
    "manhattan": (Combine.ABSOLUTE, Finish.NOTHING, True),
    "cityblock": (Combine.ABSOLUTE, Finish.NOTHING, True),
    "chebyshev": (Combine.MAXIMUM, Finish.NOTHING, True),
    "cosine": (Combine.SQUARES, Finish.HALF, False),
    "hamming": (Combine.MISMATCH, Finish.MEAN, True),
    "jaccard": (Combine.JACCARD, Finish.NOTHING, True),
    "haversine": (Combine.SQUARES, Finish.ARC, True),
}
NAMED_POWERS = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}
NEEDS_TRUE_ZERO = ("cosine", "jaccard", "haversine")


class Layout(TypedDict):
    """What it takes to encode more rows. Results store it."""

    n_columns: int
    names: Names
    shifts: Shifts
    codings: list[gower.Coding] | None


@dataclass(frozen=True)
class Encoded:
    """X in a metric. `others` are the points of Y, if it was given."""

    space: Space
    metric: Metric
    layout: Layout
    others: Floats | None = None

    def distinct(
        self, weights: Floats | None, team: Team, informative_only: bool = False
    ) -> tuple[Indices, Floats, Indices]:
        """The distinct rows of positive weight in their sorted order, their weights, and where each
        row of X is among them (-1 if it is absent)."""
        present = present_rows(weights)
        if informative_only and isinstance(self.metric, Gower):
            present = np.flatnonzero(
                self.informative(weights) * (1 if weights is None else weights)
            )
        rows, is_first = sort_points(self.space.points, present, team)
        places = np.full(self.space.n, -1, np.intp)
        places[rows] = is_first.cumsum() - 1
        return *merge_equal(rows, is_first, weights), places

    def informative(self, weights: Floats | None) -> Mask:
        """The rows that may be a medoid, a core row or a peak."""
        if not isinstance(self.metric, Gower):
            return np.ones(self.space.n, bool)
        return gower.informative(self.space.points, weights)

    def require_comparable(self, rows: Indices | None, team: Team) -> None:
        """Refuse two of these rows (None for all) that have no column to compare."""
        if not isinstance(self.metric, Gower):
            return
        rows = np.arange(self.space.n) if rows is None else rows
        points, asymmetric = self.space.points[rows], np.asarray(self.space.scale) < 0
        gaps = np.isnan(points)
        if not (gaps.any(axis=0) | asymmetric).all() or not gaps.any():
            return
        # Only the pattern of gaps and absences matters, and there are usually few patterns.
        patterns = np.where(gaps, 2, points * asymmetric)
        order, is_first = sort_rows(patterns, None, team)
        firsts, again = order[is_first], np.append(order[1:], -1)[is_first]
        repeated = np.append(~is_first[1:], False)[is_first]
        space = self.space.on(points[firsts])
        for start in range(0, space.n, 256):
            apart = np.isnan(pairwise(space.points[start : start + 256], space, team))
            for i, j in np.argwhere(apart) + np.array([start, 0]):
                if i != j or repeated[i]:
                    pair = sorted([rows[firsts[i]], rows[firsts[j] if i != j else again[i]]])
                    raise ValueError(incomparable(*pair))


def sort_points(points: Floats, rows: Indices | None, team: Team) -> tuple[Indices, Mask]:
    """`sort_rows` for encoded points, with Gower's gaps last."""
    gaps = np.isnan(points.sum())
    return sort_rows(np.nan_to_num(points, nan=1e149) if gaps else points, rows, team)


def sorted_points(points: Floats, labels: Indices) -> tuple[Floats, Indices]:
    """The first of each run of equal points, in order, and its label."""
    with Team(1) as team:
        order, is_first = sort_points(points, None, team)
    return points[order[is_first]], labels[order[is_first]]


def incomparable(row: object, other: object) -> str:
    return (
        f"rows {row} and {other} have no column in which both have a value, so Gower cannot compare"
        " them; fill in or drop one of them"
    )


def encode(
    X: object, metric: Metric | None, team: Team, Y: object = None, weights: object = None
) -> Encoded:
    """Gower's ranges and levels come from X and Y, without the rows of X whose weight is 0."""
    if not isinstance(metric, Minkowski | Gower | None):
        one_of("metric", metric, [*NUMERIC, "gower", "precomputed"])
    if metric == "precomputed":
        if Y is not None:
            raise ValueError("metric='precomputed' takes one matrix, and no Y")
        space = stored_space(X, team)
        return Encoded(
            space, metric, Layout(n_columns=space.n, names=None, shifts=None, codings=None)
        )
    X, Y = _two_dimensional(X, "X"), _two_dimensional(Y, "Y")
    if metric == "gower" or (metric is None and (is_mixed(X) or is_mixed(Y))):
        metric = Gower()
    if isinstance(metric, Gower):
        return _encode_gower(X, Y, metric, weights, team)
    data = read(X, team, shift=metric not in NEEDS_TRUE_ZERO)
    if metric is None and is_distance_matrix(data.values, team):
        raise ValueError(
            "X looks like a matrix of distances; pass metric='precomputed', or metric='euclidean'"
            " if its rows are data"
        )
    metric = metric or "euclidean"
    layout = Layout(
        n_columns=data.values.shape[1], names=data.names, shifts=data.shifts, codings=None
    )
    space = space_of(_as_points(data.values, metric, "X", team), metric, layout)
    others = None if Y is None else encode_like(Y, metric, layout, team, "Y")
    return Encoded(
        space, metric, layout, None if others is None else others.astype(float, copy=False)
    )


def encode_like(X: object, metric: Metric, layout: Layout, team: Team, name: str = "X") -> Matrix:
    X, codings = _two_dimensional(X, name), layout["codings"]
    if codings is None:
        values = read_like(X, layout["n_columns"], layout["names"], layout["shifts"], team, name)
        return _as_points(values, metric, name, team)
    columns, names = read_columns(X, name, layout["names"])
    require_width(name, len(columns), layout["n_columns"])
    return gower.encode(columns, codings, names, name)


def space_of(points: Matrix, metric: Metric, layout: Layout) -> Space:
    points = points.astype(np.float64, copy=False)
    if (codings := layout["codings"]) is not None:
        weights = gower.signed_weights(codings)
        whole = bool((weights > 0).all()) and not np.isnan(points).any()
        return Space(points, Combine.GOWER, Finish.NOTHING, whole, 0, weights)
    if isinstance(metric, Minkowski) and metric.p not in NAMED_POWERS:
        return Space(points, Combine.POWER, Finish.ROOT, metric.p > 1, metric.p)
    name = NAMED_POWERS[metric.p] if isinstance(metric, Minkowski) else str(metric)
    return Space(points, *NUMERIC[name])


def nearest_fitted(
    X: object, metric: Metric, layout: Layout, points: Floats, team: Team
) -> tuple[Indices, Floats]:
    """For each new row, the nearest of some fitted points and the distance to it."""
    if metric == "precomputed":
        found = distances_fitted(X, metric, layout, points, team)
        return found.argmin(axis=1), found.min(axis=1)
    rows = encode_like(X, metric, layout, team)
    return nearest_comparable(rows, space_of(points, metric, layout), team)


def nearest_fitted_labels(
    X: object, metric: Metric, layout: Layout, points: Floats, team: Team
) -> Indices:
    """The same without the distances, which cost as much again as finding a Euclidean nearest."""
    if metric != "euclidean":
        return nearest_fitted(X, metric, layout, points, team)[0]
    X = _two_dimensional(X, "X")
    return nearest_centers(X, points, None, layout["names"], layout["shifts"], team)


def distances_fitted(
    X: object, metric: Metric, layout: Layout, points: Floats, team: Team
) -> Floats:
    rows = encode_like(X, metric, layout, team)
    if metric == "precomputed":
        return require_nonnegative(rows)[:, points[:, 0].astype(np.intp)].clip(0).astype(np.float64)
    require_memory(8 * len(rows) * len(points), "the matrix", "predict needs none")
    return pairwise(rows.astype(float, copy=False), space_of(points, metric, layout), team)


def nearest_comparable(rows: Matrix, space: Space, team: Team) -> tuple[Indices, Floats]:
    nearest, distances = nearest_in(rows, space, team)
    if space.scale is not None and distances.max() == np.inf:
        raise ValueError(
            f"row {distances.argmax()} of X has no value in a column where the other rows have one,"
            " so Gower cannot compare it"
        )
    return nearest, distances


def _two_dimensional(X: object, name: str) -> object:
    if (table := as_table(X)) is not None:
        return table
    flat = isinstance(X, list | tuple) and len(X) and np.ndim(X[0]) == 0
    if flat or len(getattr(X, "shape", ())) == 1 or isinstance(X, range):
        raise ValueError(
            f"{name} is 1-D, which could be one column or a condensed matrix: reshape it to"
            " (-1, 1), or pass metric='precomputed'"
        )
    return X


def _encode_gower(
    X: object, Y: object, metric: Gower, sample_weight: object, team: Team
) -> Encoded:
    columns, names = read_columns(X, "X")
    weights = read_weights(sample_weight, len(columns[0].present), team)
    tables = {"X": columns if weights is None else [c.only(weights > 0) for c in columns]}
    if Y is not None:
        tables["Y"] = read_columns(Y, "Y", names)[0]
        require_width("Y", len(tables["Y"]), len(columns))
    metric, codings = gower.fit(metric, tables, names)
    layout = Layout(n_columns=len(columns), names=names, shifts=None, codings=codings)
    space = space_of(gower.encode(columns, codings, names, "X"), metric, layout)
    others = None if Y is None else gower.encode(tables["Y"], codings, names, "Y")
    return Encoded(space, metric, layout, others)


def _as_points(values: Matrix, metric: Metric, name: str, team: Team) -> Matrix:
    if metric == "cosine":
        return unit_rows(values, team, name)
    if metric == "jaccard":
        return (values != 0).astype(np.float64)
    if metric != "haversine":
        return values
    if values.shape[1] != 2:
        raise ValueError(
            f"haversine takes 2 columns, latitude and longitude, not {values.shape[1]}"
        )
    outside = np.abs(values) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-7)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise ValueError(
            f"{name} has a {('latitude', 'longitude')[column]} of {values[row, column]} in row"
            f" {row}; haversine takes latitude, then longitude, in radians"
        )
    latitude, longitude = np.ascontiguousarray(values.T, np.float64)
    ring = np.cos(latitude)
    return np.column_stack([np.sin(latitude), ring * np.cos(longitude), ring * np.sin(longitude)])

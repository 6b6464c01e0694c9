"""From data and a `metric` argument to a space, and from new rows to points of that space."""

import math
from dataclasses import dataclass
from typing import Any, TypedDict, cast

import numpy as np

from peakcore._base.order import sort_rows
from peakcore._base.samples import merge_equal, present_rows
from peakcore._base.slices import full, put, run_numbers
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix, Rows
from peakcore._inputs.arguments import one_of
from peakcore._inputs.arrays import (
    LARGEST,
    Shifts,
    read_rows,
    require_width,
    rows_like,
    stored_values,
)
from peakcore._inputs.graphs import read_graph
from peakcore._inputs.names import Names
from peakcore._inputs.scales import Scaling, fit_scaling
from peakcore._inputs.sparse import by_content, is_sparse, unpacked
from peakcore._inputs.tables import as_array, as_table, is_mixed, read_columns
from peakcore._inputs.weights import read_summable_weights, read_weights, require_summable
from peakcore._metrics import gaps, gower
from peakcore._metrics.metrics import METRIC_NAMES, Gower, Haversine, Metric, Minkowski
from peakcore._metrics.precomputed import is_distance_matrix, stored_space
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import beside, ranked_space, space_on
from peakcore._metrics.traits import GOWER, GOWER_WITH_GAPS, GRAPH, traits_of
from peakcore._metrics.whitening import SELF_SCALED, fit_spread, whitened

UNSCALED = ("gower", "precomputed", "haversine", "hamming", "jaccard", "dice", *SELF_SCALED)


class Layout(TypedDict):
    """What it takes to encode more rows. Results store it."""

    n_columns: int
    names: Names
    shifts: Shifts
    codings: list[gower.Coding] | None
    scaling: Scaling


def layout_of(
    n_columns: int,
    names: Names = None,
    shifts: Shifts = None,
    codings: list[gower.Coding] | None = None,
    scaling: Scaling = None,
) -> Layout:
    return Layout(n_columns=n_columns, names=names, shifts=shifts, codings=codings, scaling=scaling)


@dataclass(frozen=True)
class Encoded:
    """X in a metric. `others` are the points of Y, if it was given."""

    space: Space
    metric: Metric
    layout: Layout
    given_weights: Floats | None
    others: Floats | None = None
    gaps: Indices | None = None  # of each row, if any has one

    @property
    def empty(self) -> Indices:
        """The rows with no value at all."""
        if self.gaps is None:
            return np.empty(0, np.intp)
        return np.flatnonzero(self.gaps == self.space.points.shape[1])

    @property
    def weights(self) -> Floats | None:
        """An empty row is absent, as one of weight 0 is."""
        if not len(empty := self.empty):
            return self.given_weights
        weights = np.ones(self.space.n) if self.given_weights is None else self.given_weights.copy()
        weights[empty] = 0
        return weights

    def distinct(self, team: Team, among: Mask | None = None) -> tuple[Indices, Floats, Indices]:
        """The distinct rows of positive weight in their sorted order, their weights, and where each
        row of X is among them (-1 if it is absent)."""
        weights = self.weights
        if among is not None:
            weights = np.where(among, 1.0 if weights is None else weights, 0.0)
        rows, is_first = sort_points(self.space.points, present_rows(weights), team)
        places = put(full(self.space.n, -1, np.intp, team), rows, run_numbers(is_first, team), team)
        return *merge_equal(rows, is_first, weights, team), places

    def informative(self) -> Mask | None:
        """The rows that may be a core row or a peak; None for all."""
        if self.gaps is None:
            return None
        return gaps.informative(self.space.points.shape[1] - self.gaps, self.weights)

    def require_comparable(self, team: Team, rows: Indices | None = None) -> None:
        """Refuse two of these rows, by default the present ones, with no column to compare."""
        if self.gaps is not None:
            rows = present_rows(self.weights) if rows is None else rows
            gaps.require_comparable(self.space, rows, team)


def sort_points(points: Rows, rows: Indices | None, team: Team) -> tuple[Indices, Mask]:
    """`sort_rows` for encoded points, with Gower's gaps last."""
    return sort_rows(gaps.filled(points, team), rows, team)


def sorted_points[R: Rows](points: R, labels: Indices) -> tuple[R, Indices]:
    """The first of each run of equal points, in order, and its label."""
    with Team(1) as team:
        order, is_first = sort_points(points, None, team)
    return cast(R, points[order[is_first]]), labels[order[is_first]]


def encode(
    X: object,
    metric: Metric | None,
    team: Team,
    Y: object = None,
    sample_weight: object = None,
    scale: object = None,
    *,
    widen: bool = True,
    takes_graph: bool = False,
    finds_documents: bool = False,
) -> Encoded:
    """Gower's ranges and levels come from X and Y, and a scale from X, without the rows of X whose
    weight is 0. Unless they must `widen`, float32 points stay so. Rows like documents are held
    sparse under cosine, and under any metric if it `finds_documents`."""
    if not isinstance(metric, Minkowski | Haversine | Gower | None):
        one_of("metric", metric, METRIC_NAMES)
    if scale is not None and (isinstance(metric, Gower | Haversine) or metric in UNSCALED):
        raise ValueError(f"metric={metric!r} takes no scale")
    if metric == "precomputed":
        if Y is not None:
            raise ValueError("metric='precomputed' takes one matrix, and no Y")
        if is_sparse(X):
            return _encode_graph(X, sample_weight, takes_graph, team)
        return _encode_matrix(X, sample_weight, team)
    X, Y = two_dimensional(X, "X"), None if Y is None else two_dimensional(Y, "Y")
    if metric == "gower" or (metric is None and (is_mixed(X) or is_mixed(Y))):
        metric = Gower()
    if isinstance(metric, Gower):
        if scale is not None:
            raise ValueError("X is a mixed table, whose columns Gower scales itself; drop scale")
        X, Y = unpacked(X, "X", "Gower"), unpacked(Y, "Y", "Gower")
        return _encode_mixed(X, Y, metric, sample_weight, team)
    return _encode_numbers(X, Y, metric, sample_weight, scale, widen, finds_documents, team)


def _encode_matrix(X: object, sample_weight: object, team: Team) -> Encoded:
    space = stored_space(X, team)
    layout = layout_of(space.n)
    weights = read_weights(sample_weight, space.n, team)
    # Ward's linkage squares the distances, and one row of them shows their size.
    first_row = np.asarray(space.matrix).reshape(-1, 1)[: space.n]
    require_summable(first_row, space.n if weights is None else weights.sum(), space.n, team)
    return Encoded(space, "precomputed", layout, weights)


def _encode_graph(X: object, sample_weight: object, is_taken: bool, team: Team) -> Encoded:
    if not is_taken:
        raise TypeError(
            "a sparse precomputed X is a graph, and this needs every distance; dbscan, optics,"
            " single linkage, cluster and neighbors take a graph"
        )
    space = space_on(read_graph(X, team), GRAPH)
    weights = read_weights(sample_weight, space.n, team)
    return Encoded(space, "precomputed", layout_of(space.n), weights)


def _encode_numbers(
    X: object,
    Y: object,
    metric: Metric | None,
    sample_weight: object,
    scale: object,
    widen: bool,
    finds_documents: bool,
    team: Team,
) -> Encoded:
    traits = traits_of(metric or "euclidean")
    if traits.fills_cells or (scale is not None and traits.to_points is not None):
        X = unpacked(X, "X", f"metric={metric!r}" + " with a scale" * (scale is not None))
    data = read_rows(X, team, shift=traits.to_points is None or scale is not None)
    if metric is None and not isinstance(data.values, SparseRows):
        refuse_distance_matrix(data.values, team)
    metric, scaling = metric or "euclidean", None
    if scale is not None:
        weights = read_weights(sample_weight, len(data.values), team)
        scaling = fit_scaling(data.values, weights, scale, team)
    elif metric in SELF_SCALED:
        weights = read_weights(sample_weight, len(data.values), team)
        scaling = fit_spread(data.values, weights, metric == "mahalanobis", team)
    layout = layout_of(data.values.shape[1], data.names, data.shifts, scaling=scaling)
    points = whitened(data.values, scaling, team)
    if traits.takes_zeros or (finds_documents and not traits.fills_cells):
        points = by_content(points)
    points = points if traits.to_points is None else traits.to_points(points, "X", team)
    if isinstance(metric, Minkowski) and metric.p < 1:
        _require_finite_roots(points, traits.p)
    weights = None
    if traits.screens or sample_weight is not None:
        weights = read_summable_weights(sample_weight, points, team)
    if widen and not isinstance(points, SparseRows):
        points = points.astype(np.float64, copy=False)
    if Y is None:
        return Encoded(ranked_space(points, traits, team), metric, layout, weights)
    space, others = encode_beside(Y, metric, layout, points, team, "Y")
    return Encoded(space, metric, layout, weights, others.astype(np.float64, copy=False))


def refuse_distance_matrix(values: Matrix, team: Team) -> None:
    if is_distance_matrix(values, team):
        raise ValueError(
            "X looks like a matrix of distances; pass metric='precomputed', or metric='euclidean'"
            " if its rows are data"
        )


def _require_finite_roots(points: Rows, p: float) -> None:
    """A distance is at most the widest difference times d^(1 / p)."""
    values = stored_values(points)
    lo, hi = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    widest = max(hi - lo, 1) if values is points else max(hi - lo, hi, -lo, 1)
    if math.log(widest) + math.log(points.shape[1]) / p > math.log(4 * LARGEST):
        raise ValueError(f"Minkowski distances overflow with p={p:g}; use a larger p, or rescale X")


def _encode_mixed(
    X: object, Y: object, metric: Gower, sample_weight: object, team: Team
) -> Encoded:
    columns, names = read_columns(X, "X")
    weights = read_weights(sample_weight, len(columns[0].present), team)
    tables = {"X": columns if weights is None else [c.only(weights > 0) for c in columns]}
    if Y is not None:
        tables["Y"] = read_columns(Y, "Y", names)[0]
        require_width("Y", len(tables["Y"]), len(columns))
    metric, codings = gower.fit(metric, tables, names)
    layout = layout_of(len(columns), names, codings=codings)
    points = gower.encode(columns, codings, names, "X")
    others = None if Y is None else gower.encode(tables["Y"], codings, names, "Y")
    space = _gower_space(points, codings)
    counts = None if space.traits.triangle else np.isnan(points).sum(axis=1)
    has_gaps = counts is not None and counts.any()
    return Encoded(space, metric, layout, weights, others, counts if has_gaps else None)


def encode_like(
    X: object, metric: Metric, layout: Layout, team: Team, name: str = "X", *, sparse: bool = False
) -> Rows:
    """They are `sparse` if they came so, or else if that is asked for."""
    X, codings = two_dimensional(X, name), layout["codings"]
    if codings is not None:
        columns, names = read_columns(unpacked(X, name, "Gower"), name, layout["names"])
        require_width(name, len(columns), layout["n_columns"])
        return gower.encode(columns, codings, names, name)
    values = rows_like(X, layout["n_columns"], layout["names"], layout["shifts"], team, name)
    values = whitened(values, layout["scaling"], team)
    values = SparseRows.of(values) if sparse else values
    to_points = None if metric == "precomputed" else traits_of(metric).to_points
    return values if to_points is None else to_points(values, name, team)


def encode_beside(
    X: object, metric: Metric, layout: Layout, points: Rows, team: Team, name: str = "X"
) -> tuple[Space, Matrix]:
    """A space of some fitted points, and new rows as points of it."""
    rows = encode_like(X, metric, layout, team, name, sparse=isinstance(points, SparseRows))
    return space_beside(rows, metric, layout, points)


def space_beside(rows: Rows, metric: Metric, layout: Layout, points: Rows) -> tuple[Space, Matrix]:
    """The same, for rows that are encoded."""
    if (codings := layout["codings"]) is None:
        return beside(points, rows, traits_of(metric))
    return _gower_space(dense(points), codings), dense(rows)


def space_of(points: Matrix, metric: Metric, layout: Layout) -> Space:
    if (codings := layout["codings"]) is None:
        return Space(points, traits_of(metric))
    return _gower_space(points, codings)


def _gower_space(points: Matrix, codings: list[gower.Coding]) -> Space:
    weights = gower.signed_weights(codings)
    whole = (weights > 0).all() and not np.isnan(points).any()
    return Space(points, GOWER if whole else GOWER_WITH_GAPS, weights)


def two_dimensional(X: object, name: str) -> object:
    if (table := as_table(X)) is not None:
        return table
    array: Any = X if is_sparse(X) else as_array(X, name)
    if len(array.shape) == 1:
        raise ValueError(
            f"{name} is 1-D, which could be one column or a condensed matrix: reshape it to"
            " (-1, 1), or pass metric='precomputed'"
        )
    return array

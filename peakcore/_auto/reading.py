"""From the arguments of `cluster` to its distinct points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakcore._auto.embedding import Embedding, embed, fit_embedding
from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Rows
from peakcore._inputs.arrays import read_rows
from peakcore._inputs.sparse import is_like_documents, may_be_sparse, unpacked
from peakcore._inputs.tables import is_mixed
from peakcore._metrics.encoding import (
    Encoded,
    encode,
    refuse_distance_matrix,
    two_dimensional,
)
from peakcore._metrics.metrics import Metric
from peakcore._metrics.records import read_records
from peakcore._metrics.space import Space
from peakcore._metrics.spaces import kept_points, zero_rows
from peakcore._metrics.traits import COSINE, EUCLIDEAN

# Sparse rows are unpacked if this share of their cells is filled, or if they have few more cells.
LEAST_FILLED, SPARE_CELLS = 0.25, 2_000_000


class Points(NamedTuple):
    """X in a space, and its distinct rows that take part."""

    encoded: Encoded
    embedding: Embedding | None
    is_empty: Mask | np.bool_
    rows: Indices
    weights: Floats
    places: Indices  # of each row of X among those, or -1


def read_points(
    X: object, metric: Metric | None, scale: object, sample_weight: object, team: Team
) -> Points:
    if metric is None:
        X = two_dimensional(X, "X")
    if metric != "precomputed" and may_be_sparse(X):
        X = unpacked(X, "X", "cluster") if _is_well_filled(read_rows(X, team).values) else X
    if metric is not None or may_be_sparse(X) or (scale is None and is_mixed(X)):
        return _in_metric(X, metric, scale, sample_weight, team)
    records, weights = read_records(X, sample_weight, team)
    if records.are_complete_numbers:
        refuse_distance_matrix(records.values, team)
        if is_like_documents(records.values):
            return _in_metric(X, None, scale, sample_weight, team)
    encoded = Encoded(Space(records.values, EUCLIDEAN), "euclidean", records.layout, weights)
    rows, merged, places = encoded.distinct(team)
    embedding = fit_embedding(records, rows, merged, scale, team)
    if embedding is None:
        return Points(encoded, None, np.False_, rows, merged, places)
    points, is_empty = embed(records, embedding, team)
    encoded = replace(encoded, space=Space(points.astype(np.float64, copy=False), EUCLIDEAN))
    return Points(encoded, embedding, is_empty, *encoded.distinct(team, ~is_empty))


def _is_well_filled(rows: Rows) -> bool:
    """Such rows are best seen along their principal axes, which need every cell."""
    if not isinstance(rows, SparseRows):
        return True
    cells = rows.shape[0] * rows.shape[1]
    return not is_like_documents(rows) and cells <= rows.size / LEAST_FILLED + SPARE_CELLS


def _in_metric(
    X: object, metric: Metric | None, scale: object, sample_weight: object, team: Team
) -> Points:
    if scale == "auto":
        metric, scale = metric or "cosine", None
    encoded = encode(
        X, metric, team, None, sample_weight, scale, takes_graph=True, finds_documents=True
    )
    encoded.require_comparable(team)
    space = encoded.space
    if (
        not space.traits.takes_zeros
        or not (is_zero := zero_rows(points := kept_points(space))).any()
    ):
        return Points(encoded, None, np.False_, *encoded.distinct(team, encoded.informative()))
    if not isinstance(points, SparseRows):  # They are noise, so they need no tags.
        encoded = replace(encoded, space=Space(points, COSINE))
    if not (~is_zero if encoded.weights is None else encoded.weights[~is_zero]).any():
        raise ValueError("X has only rows of zeros, which have no direction")
    return Points(encoded, None, is_zero, *encoded.distinct(team, ~is_zero))

"""From the arguments of `cluster` to its distinct points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peakcore._auto.embedding import Embedding, embed, fit_embedding
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask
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
from peakcore._metrics.traits import EUCLIDEAN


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
    if metric is not None or (scale is None and is_mixed(X)):
        encoded = encode(X, metric, team, None, sample_weight, None if scale == "auto" else scale)
        encoded.require_comparable(team)
        return Points(encoded, None, np.False_, *encoded.distinct(team, encoded.informative()))
    records, weights = read_records(X, sample_weight, team)
    if records.are_complete_numbers:
        refuse_distance_matrix(records.values, team)
    encoded = Encoded(Space(records.values, EUCLIDEAN), "euclidean", records.layout, weights)
    rows, merged, places = encoded.distinct(team)
    embedding = fit_embedding(records, rows, merged, scale, team)
    if embedding is None:
        return Points(encoded, None, np.False_, rows, merged, places)
    points, is_empty = embed(records, embedding, team)
    encoded = replace(encoded, space=Space(points.astype(np.float64, copy=False), EUCLIDEAN))
    return Points(encoded, embedding, is_empty, *encoded.distinct(team, ~is_empty))

"""From a table as it comes to points: units, row numbers, categories and gaps."""

from typing import TypedDict

import numpy as np

from peakcore._auto import tuning
from peakcore._base.rounding import LEAST_LEVELS
from peakcore._base.rows import gather
from peakcore._base.samples import thinned
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask, Matrix
from peakcore._inputs.scales import (
    LEAST_TO_JUDGE,
    Scaling,
    fit_scaling,
    numbers_the_rows,
    scaled,
    share_a_unit,
)
from peakcore._metrics.axes import principal_axes
from peakcore._metrics.projection import gram, on_axes
from peakcore._metrics.records import Records
from peakcore._metrics.space import Space
from peakcore._metrics.traits import GOWER_WITH_GAPS
from peakcore._neighbors.search import nearest_in

MOST_DONORS = 2048
MOST_SAMPLED = 20_000
# Rarer levels get no indicator, beyond so many in a column and in all.
MOST_LEVELS, MOST_INDICATORS = 32, 1024
RIDGE = 0.05
STANDARD_ERRORS = 4
ROWS_FOR_UNITS = 2048


class Embedding(TypedDict):
    """What it takes to place more rows. Results store it."""

    columns: Indices  # that take part: first the numbers, and then the categories
    # Rows to fill gaps from, and each column's origin and span for finding the nearest of them.
    donors: tuple[Floats, Floats, Floats]
    scaling: Scaling  # of the numbers
    levels: list[Floats]  # for each category's column, the levels that have an indicator
    axes: tuple[Floats, Floats] | None  # from the numbers and the indicators to the points


def fit_embedding(
    records: Records, rows: Indices, weights: Floats, scale: object, team: Team
) -> Embedding | None:
    """From these distinct rows, in sorted order. None if they are points as they stand."""

    def some_rows(most: int) -> Floats:
        return gather(records.values, thinned(rows, most).copy(), team)

    is_category = records.is_categorical
    is_number = ~is_category
    if not records.are_complete_numbers:
        is_number &= ~np.isnan(records.values)[rows].all(axis=0)
    is_unlike = False
    if scale == "auto":
        is_number &= ~_row_numbers(records.values, rows)
        is_unlike = bool(is_category.any()) or not share_a_unit(
            _complete(some_rows(ROWS_FOR_UNITS), is_number)
        )
        scale = None
    if is_unlike:
        is_category = is_category | (is_number & _has_few_values(some_rows(MOST_SAMPLED)))
        is_number &= ~is_category
    elif scale is None and records.are_complete_numbers and is_number.all():
        return None
    columns = np.append(np.flatnonzero(is_number), np.flatnonzero(is_category))
    values, n_numbers = _columns(gather(records.values, rows, team), columns), int(is_number.sum())
    donors = _donors(values, n_numbers)
    values = _filled(values, donors, team)
    numbers = np.ascontiguousarray(values[:, :n_numbers])
    scaling = None
    if n_numbers:
        scaling = (
            _robust_scaling(numbers) if is_unlike else fit_scaling(numbers, weights, scale, team)
        )
    found = Embedding(columns=columns, donors=donors, scaling=scaling, levels=[], axes=None)
    if is_category.any():
        some = thinned(values, MOST_SAMPLED)
        most = int(np.clip(MOST_INDICATORS // is_category.sum(), 2, MOST_LEVELS))
        found["levels"] = [_commonest(column, most) for column in some.T[n_numbers:]]
        counts = thinned(weights, MOST_SAMPLED)
        found["axes"] = _related_parts(_with_indicators(some, found, team), counts, found, team)
    return found


def embed(records: Records, embedding: Embedding | None, team: Team) -> tuple[Matrix, Mask]:
    """The points, and which rows have no value to place them by."""
    if embedding is None:
        return records.values, np.zeros(len(records.values), bool)
    values = _columns(records.values, embedding["columns"])
    is_empty = np.asarray(np.isnan(values).all(axis=1))
    values = _filled(values, embedding["donors"], team)
    return on_axes(_with_indicators(values, embedding, team), embedding["axes"], team), is_empty


def _columns(values: Matrix, columns: Indices) -> Matrix:
    return values if np.array_equal(columns, range(values.shape[1])) else values.take(columns, 1)


def _complete(values: Matrix, wanted: Mask) -> Matrix:
    """Those columns, with each gap at the column's middle value."""
    some = values.compress(wanted, axis=1)
    if not (gaps := np.isnan(some)).any():
        return some
    middles = np.sort(some, axis=0)[(~gaps).sum(axis=0) // 2, np.arange(some.shape[1])]
    return np.where(gaps, np.nan_to_num(middles), some)


def _has_few_values(values: Matrix) -> Mask:
    """Among columns of unlike units, one with two or three values holds codes for categories."""
    if len(values) < LEAST_TO_JUDGE:
        return np.zeros(values.shape[1], bool)
    steps = np.diff(np.sort(values, axis=0), axis=0)
    return np.isin((steps > 0).sum(axis=0), range(1, LEAST_LEVELS - 1))


def _row_numbers(values: Matrix, rows: Indices) -> Mask:
    """The columns that only number the rows, if there are others."""
    found = np.array([numbers_the_rows(column, rows) for column in values.T])
    return found & (not found.all())


def _robust_scaling(numbers: Matrix) -> tuple[Floats, Floats]:
    """By the deviation, after the farthest values are drawn in, or one would flatten a column."""
    ordered = np.sort(thinned(numbers, MOST_SAMPLED).astype(np.float64), axis=0)
    trimmed = len(ordered) // 200 + (len(ordered) > 10)
    low, high, origin = ordered[trimmed], ordered[~trimmed], ordered[len(ordered) // 2]
    margin = np.where(high > low, (high - low) / 2, np.inf)
    offsets = ordered.clip(low - margin, high + margin) - origin
    spans = np.abs(offsets).max(axis=0).clip(1e-300)
    units = spans * (offsets / spans).std(axis=0)
    return origin, np.where(units > 1e-300, units, 1)


def _donors(values: Matrix, n_numbers: int) -> tuple[Floats, Floats, Floats]:
    """The rows with the fewest gaps, which get their column's middle value."""
    if not np.isnan(thinned(values, MOST_SAMPLED)).all(axis=0).any():
        values = thinned(values, MOST_SAMPLED)
    gaps = np.isnan(values).sum(axis=1)
    most_gaps = np.sort(gaps)[min(len(gaps) // 4, MOST_DONORS)]
    middles = np.nanquantile(values, 0.5, axis=0, method="lower").astype(np.float64)
    donors = thinned(values[gaps <= most_gaps], MOST_DONORS)
    spans = np.full(values.shape[1], 0.5)
    if n_numbers:
        whole = np.where(np.isnan(values), middles, values)[:, :n_numbers]
        spans[:n_numbers] = 4 * _robust_scaling(whole)[1]
    return np.where(np.isnan(donors), middles, donors), middles, spans


def _filled(values: Matrix, donors: tuple[Floats, Floats, Floats], team: Team) -> Matrix:
    """Each gap from the nearest donor. A mean would put a false cluster between the true ones."""
    rows, origin, spans = donors
    if not len(gappy := np.flatnonzero(np.isnan(values).any(axis=1))):
        return values
    space = Space((rows - origin) / spans, GOWER_WITH_GAPS, np.ones(len(spans)))
    nearest = nearest_in((values[gappy] - origin) / spans, space, team)[0]
    values = values.astype(np.float64)
    values[gappy] = np.where(np.isnan(values[gappy]), rows[nearest], values[gappy])
    return values


def _commonest(column: Matrix, most: int) -> Floats:
    levels, counts = np.unique(column.astype(np.float64), return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[:most]])


def _with_indicators(values: Matrix, embedding: Embedding, team: Team) -> Matrix:
    levels = embedding["levels"]
    n_numbers = values.shape[1] - len(levels)
    numbers = scaled(np.ascontiguousarray(values[:, :n_numbers]), embedding["scaling"], team)
    if not levels:
        return numbers
    owners = np.repeat(np.arange(n_numbers, values.shape[1]), list(map(len, levels)))
    indicators = values.take(owners, axis=1) == np.hstack(levels)
    return np.ascontiguousarray(np.hstack([numbers, tuning.INDICATOR_LENGTH * indicators]))


def _related_parts(
    rows: Matrix, weights: Floats, embedding: Embedding, team: Team
) -> tuple[Floats, Floats]:
    """Axes that keep the numbers, and of each category what the other columns predict.

    Any column of categories cuts the rows into cells. Only as far as it goes with other columns is
    that evidence of clusters."""
    widths = list(map(len, embedding["levels"]))
    n, p = np.clip(weights.sum(), len(rows), MOST_SAMPLED), rows.shape[1]
    rows, shares = rows.clip(-100, 100), weights / weights.sum()
    origin = np.einsum("i,ij->j", shares, rows)
    centred = np.ascontiguousarray((rows - origin) * np.sqrt(shares)[:, None])
    covariance = np.ascontiguousarray(gram(centred, team))
    precision, mapping = np.linalg.inv(covariance + RIDGE * np.eye(p)), np.eye(p)
    ends = np.cumsum([p - sum(widths), *widths])
    for own in map(slice, ends[:-1], ends[1:], strict=True):
        width = own.stop - own.start
        if width == p:
            break
        slopes = -np.linalg.solve(precision[own, own], precision[own]).T
        slopes[own] = 0
        explained = (slopes * covariance[:, own]).sum() / max(covariance[own, own].trace(), 1e-300)
        others = max(p - width - len(widths) + 1, 1)
        chance = min(others / n, 0.5)
        bar = chance * (
            1 + STANDARD_ERRORS * np.sqrt(2 / (others * max(width - 1, 1))) + 5 / others
        )
        mapping[:, own] = slopes * (1 - chance / explained if explained > min(bar, 0.75) else 0)
    found = principal_axes(on_axes(centred, (np.zeros(p), mapping), team), team)
    rank = max(int((found.squares > 1e-10 * found.squares[0]).sum()), 1)
    return origin, np.einsum("ij,jk->ik", mapping, found.leading(rank))

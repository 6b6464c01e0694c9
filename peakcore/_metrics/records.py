"""Rows with numbers, categories and gaps, for the methods that model each column themselves."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from peakcore._base.team import Team
from peakcore._base.types import Floats, Mask, Matrix
from peakcore._inputs.arrays import (
    MissingValue,
    Shifts,
    read,
    read_like,
    require_finite,
    require_width,
)
from peakcore._inputs.columns import Column
from peakcore._inputs.names import Names
from peakcore._inputs.tables import as_table, is_mixed, read_columns
from peakcore._inputs.weights import read_summable_weights, read_weights
from peakcore._metrics import gower
from peakcore._metrics.encoding import Layout, layout_of
from peakcore._metrics.metrics import Gower

# A column of categories only names the rows if it has more levels than this share of its values.
NAMING_SHARE, LEAST_NAMES = 0.5, 20


@dataclass(frozen=True)
class Records:
    """`values` has a column for each that takes part. Times are in seconds, a category is its
    level's number, and a gap or an unseen level is NaN."""

    values: Matrix
    layout: Layout

    @classmethod
    def of_numbers(cls, values: Matrix, names: Names = None, shifts: Shifts = None) -> Records:
        return cls(values, layout_of(values.shape[1], names, shifts))

    @property
    def are_complete_numbers(self) -> bool:
        return self.layout["codings"] is None

    @property
    def is_empty(self) -> Mask:
        """Of each row."""
        if self.are_complete_numbers:
            return np.zeros(len(self.values), bool)
        return np.asarray(np.isnan(self.values).all(axis=1))

    @property
    def is_categorical(self) -> Mask:
        if (codings := self.layout["codings"]) is None:
            return np.zeros(self.values.shape[1], bool)
        return np.array([each["codes"] is not None for each in codings if each["weight"]], bool)

    @property
    def numbers(self) -> Matrix:
        if self.are_complete_numbers:
            return self.values
        return self.values.compress(~self.is_categorical, axis=1)

    @property
    def categories(self) -> Matrix:
        return self.values[:, np.flatnonzero(self.is_categorical)]

    @property
    def levels(self) -> dict[Hashable, list[Hashable]]:
        """Of each categorical column, by its name or else its number."""
        codings = self.layout["codings"] or []
        pairs = zip(self.layout["names"] or range(len(codings)), codings, strict=False)
        return {
            name: list(each["codes"]) for name, each in pairs if each["codes"] and each["weight"]
        }


def read_records(X: object, sample_weight: object, team: Team) -> tuple[Records, Floats | None]:
    """The rows and their weights, 0 for an empty one. The layout's shifts are the numbers'."""
    X = _as_table_if_any(X)
    if not is_mixed(X):
        with suppress(MissingValue):
            data = read(X, team)
            weights = read_summable_weights(sample_weight, data.values, team)
            return Records.of_numbers(data.values, data.names, data.shifts), weights
    columns, names = read_columns(X, "X")
    weights = read_weights(sample_weight, len(columns[0].present), team)
    fitted = [
        replace(each if weights is None else each.only(weights > 0), order=None) for each in columns
    ]
    if not any(len(each.values) for each in fitted):
        raise ValueError("X has only empty rows")
    codings = gower.fit(Gower(), {"X": fitted}, names)[1]
    for column, coding in zip(fitted, codings, strict=True):
        coding["low"], coding["span"] = 0.0, 1.0
        if len(coding["codes"] or ()) > max(LEAST_NAMES, NAMING_SHARE * len(column.values)):
            coding["weight"], coding["codes"] = 0, {}
    if not any(each["weight"] for each in codings):
        raise ValueError(
            "X has only text that hardly repeats, such as names, so rows share nothing"
        )
    shifts = tuple(each["origin"] for each in codings if each["codes"] is None)
    layout = layout_of(len(columns), names, shifts, codings)
    found = Records(_encoded(columns, codings, names, "X", team), layout)
    if (is_empty := found.is_empty).any():
        weights = np.where(is_empty, 0.0, 1.0 if weights is None else weights)
    return found, weights


def records_like(X: object, layout: Layout, team: Team, name: str = "X") -> Records:
    X, width, shifts = _as_table_if_any(X), layout["n_columns"], layout["shifts"]
    if (codings := layout["codings"]) is None:
        with suppress(MissingValue):
            return Records(read_like(X, width, layout["names"], shifts, team, name), layout)
        codings = [gower.numbers_coding(origin) for origin in shifts or [0] * width]
    columns, names = read_columns(X, name, layout["names"])
    require_width(name, len(columns), width)
    return Records(_encoded(columns, codings, names, name, team), {**layout, "codings": codings})


def _encoded(
    columns: list[Column], codings: list[gower.Coding], names: Names, name: str, team: Team
) -> Floats:
    values = gower.encode(columns, codings, names, name)
    kept = [j for j, each in enumerate(codings) if each["weight"]]
    for place, j in enumerate(kept):
        if codings[j]["codes"] is not None:
            values[values[:, place] == gower.UNSEEN, place] = np.nan
    shown = tuple(j if names is None else names[j] for j in kept)
    require_finite(np.nan_to_num(values), shown, name, team)
    return values


def _as_table_if_any(X: object) -> object:
    """So that its columns are read once."""
    return X if (table := as_table(X)) is None else table

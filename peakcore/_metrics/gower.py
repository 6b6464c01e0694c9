"""Turns mixed columns into numbers whose differences, capped at 1, are Gower's."""

from collections.abc import Hashable, Sequence
from typing import Any, TypedDict

import numpy as np

from peakcore._base.types import Floats
from peakcore._inputs.arguments import one_of, real_number
from peakcore._inputs.columns import Column, require_single_values
from peakcore._inputs.names import Names, by_name, column_label
from peakcore._inputs.text import (
    FEW_LEVELS,
    require_categories,
    require_one_case,
    require_split_rows,
    spelling,
    spellings,
)
from peakcore._metrics.metrics import Gower

KINDS = ("interval", "ratio", "ordinal", "nominal", "symmetric", "asymmetric")
UNSEEN = -1e100  # far from every code


class Coding(TypedDict):
    """What the fitted data taught about one column. Results store it."""

    kind: str
    weight: float
    form: str | None  # None if the column is dropped or has no values
    codes: dict[Hashable, float] | None  # for categories
    minds_case: bool  # whether a new value that differs from a level only in case is refused
    origin: int
    ladder: Floats | None  # the distinct values of ordinal numbers
    offset: float  # added to ratios before their logarithms are taken
    low: float
    span: float


def fit(metric: Gower, tables: dict[str, list[Column]], names: Names) -> tuple[Gower, list[Coding]]:
    """The metric with every kind filled in, and each column's coding."""
    n_columns = len(tables["X"])
    kinds = _per_column("kinds", metric.kinds, names, n_columns, None)
    weights = _per_column("weights", metric.weights, names, n_columns, 1)
    codings = []
    for j, (kind, weight) in enumerate(zip(kinds, weights, strict=True)):
        label = f"column {column_label(names, j)}"
        weight = real_number(f"the weight of {label}", weight)
        kind = None if kind is None else one_of(f"the kind of {label}", kind, KINDS)
        parts = {name: table[j] for name, table in tables.items() if len(table[j].values)}
        if kind is None and names is not None and n_columns == 1 and _is_text(parts):
            require_split_rows(names[0], _levels(parts), label)
        codings.append(_fit_column(parts if weight else {}, kind, weight, label))
    if not any(coding["weight"] for coding in codings):
        raise ValueError("Gower's weights are all zero")
    found = [coding["kind"] for coding in codings]
    shown = found if names is None else dict(zip(names, found, strict=True))
    kept = None if metric.weights is None else by_name(metric.weights, names) or weights
    return Gower(shown, kept), codings


def encode(columns: list[Column], codings: list[Coding], names: Names, name: str) -> Floats:
    """One column for each of positive weight, with NaN for gaps."""
    kept = [j for j, coding in enumerate(codings) if coding["weight"]]
    encoded = np.full((len(kept), len(columns[0].present)), np.nan)
    for out, j in zip(encoded, kept, strict=True):
        column, coding = columns[j], codings[j]
        if coding["form"] is not None and len(column.values):
            values = _positions(column, coding, name, f"column {column_label(names, j)}")
            if coding["kind"] == "ratio":
                values = _logarithms(values, coding)
            out[column.present] = (values - coding["low"]) / coding["span"]
    return np.ascontiguousarray(encoded.T)


def signed_weights(codings: list[Coding]) -> Floats:
    """As the kernel takes them: at most 1, and negative for asymmetric columns."""
    kept = [coding for coding in codings if coding["weight"]]
    weights = np.array([coding["weight"] for coding in kept])
    signs = [-1 if coding["kind"] == "asymmetric" else 1 for coding in kept]
    return np.ldexp(weights, -np.frexp(weights.max())[1]).clip(1e-100) * signs


def _per_column(name: str, given: Any, names: Names, n_columns: int, default: object) -> list[Any]:
    keys: Sequence[Hashable] = range(n_columns) if names is None else names
    if (named := {} if given is None else by_name(given, names)) is not None:
        if unknown := [key for key in named if key not in keys]:
            raise ValueError(f"Gower's {name} names the column {unknown[0]!r}, which X lacks")
        return [named.get(key, default) for key in keys]
    if np.ndim(given) != 1 or len(given) != n_columns:
        raise ValueError(f"Gower's {name} must be a dict, or a list of {n_columns}, not {given!r}")
    return list(given)


def numbers_coding(origin: int) -> Coding:
    """One that only takes the origin off."""
    return Coding(
        kind="interval",
        weight=1,
        form="numbers",
        codes=None,
        minds_case=False,
        origin=origin,
        ladder=None,
        offset=0.0,
        low=0.0,
        span=1.0,
    )


def _fit_column(parts: dict[str, Column], kind: str | None, weight: float, label: str) -> Coding:
    coding: Coding = {
        **numbers_coding(0),
        "kind": kind or "interval",
        "weight": weight,
        "form": None,
    }
    if not parts:
        return coding
    for part in parts.values():
        require_single_values(part, label)
    first, unnamed_text = next(iter(parts.values())), kind is None and _is_text(parts)
    coding["form"] = first.form
    coding["kind"] = kind = kind or _infer(first)
    if kind in ("nominal", "symmetric"):
        levels = _levels(parts)
        if unnamed_text:
            require_categories(levels, label)
            coding["minds_case"] = len(levels) <= FEW_LEVELS
        if kind == "symmetric" and len(levels) > 2:
            raise ValueError(f"{label} is symmetric, so it takes two values, not {len(levels)}")
        coding["codes"] = _numbered(levels)
        return coding
    if kind == "ordinal" and first.order is not None:
        coding["codes"] = _numbered(spellings(first.order))
    elif first.form == "text":
        way_out = "; make it an ordered categorical" if kind == "ordinal" else ""
        raise TypeError(f"{label} holds text, so it cannot be {kind}{way_out}")
    elif kind in ("interval", "ordinal"):
        coding["origin"] = first.origin()
    values = np.concatenate([_positions(part, coding, name, label) for name, part in parts.items()])
    if not len(values := values[values == values]):
        return coding
    if kind == "ratio":
        if not values.all():
            # The least positive value follows the column's unit, and makes log(1 + x) of counts.
            coding["offset"] = float(values[values > 0].min()) if values.any() else 1.0
        values = _logarithms(values, coding)
    elif kind == "ordinal" and coding["codes"] is None:
        coding["ladder"] = ladder = np.unique(values)
        values = np.array([0, len(ladder) - 1.0])
    elif (values == UNSEEN).any() and coding["codes"] is not None:
        raise ValueError(f"{label} has different ordered levels in X and Y")
    if kind != "asymmetric":
        coding["low"], coding["span"] = float(values.min()), float(np.ptp(values)) or np.inf
    return coding


def _logarithms(ratios: Floats, coding: Coding) -> Floats:
    """If the fit saw no zero, a new one counts as the least value that it saw."""
    shifted = ratios + coding["offset"]
    return np.log(shifted, out=np.full(len(ratios), coding["low"]), where=shifted > 0)


def _is_text(parts: dict[str, Column]) -> bool:
    first = next(iter(parts.values()), None)
    return first is not None and first.form == "text" and not first.categorical


def _levels(parts: dict[str, Column]) -> list[Hashable]:
    """In order: numbers first, then all else by its text."""
    levels = spellings(set().union(*map(_cells, parts.values())))
    return sorted(
        levels, key=lambda x: (0, x, "") if isinstance(x, int | float) else (1, 0, str(x))
    )


def _numbered(levels: list[Hashable]) -> dict[Hashable, float]:
    return {level: float(code) for code, level in enumerate(levels)}


def _cells(column: Column) -> list[Any]:
    """Python values, equal whichever dtype they came in."""
    kind = column.values.dtype.kind
    return (column.values.astype(f"{kind}8[us]") if kind in "Mm" else column.values).tolist()


def _infer(column: Column) -> str:
    if column.categorical:
        return "nominal" if column.order is None else "ordinal"
    return {"text": "nominal", "flags": "symmetric"}.get(column.form, "interval")


def _codes(column: Column, codes: dict[Hashable, float], minds_case: bool, label: str) -> Floats:
    cells = _cells(column)
    others = {cell: spelling(cell) for cell in set(cells) if cell not in codes}
    if minds_case:
        known = {str(level).casefold() for level in codes}
        alike = (level for level in others.values() if str(level).casefold() in known)
        require_one_case([*codes, *sorted(alike, key=str)], label)
    if others:
        with_gap: dict[Hashable, float] = {**codes, None: np.nan}
        codes = codes | {cell: with_gap.get(level, UNSEEN) for cell, level in others.items()}
    return np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))


def _positions(column: Column, coding: Coding, name: str, label: str) -> Floats:
    """Where the values lie on the column's own scale."""
    require_single_values(column, label)
    kind, codes = coding["kind"], coding["codes"]
    forms = {form.replace("flags", "numbers") for form in (column.form, coding["form"] or "")}
    if len(forms) > 1 and (codes is None or all(isinstance(level, str) for level in codes)):
        raise TypeError(f"{name} has {column.form} in {label}, where {coding['form']} belong")
    if codes is not None:
        return _codes(column, codes, coding["minds_case"], label)
    values = column.numbers(coding["origin"])
    allowed, rule = np.abs(values) < 1e300, "finite"
    if kind == "ratio":
        allowed, rule = allowed & (values >= 0), "zero or positive, and finite"
    elif kind == "asymmetric":
        allowed, rule = (values == 0) | (values == 1), "0 or 1"
    if not allowed.all():
        place = int(allowed.argmin())
        raise ValueError(
            f"{name} has {column.values[place]} in row {column.row(place)}, {label}, but {kind}"
            f" values must be {rule}"
        )
    if (ladder := coding["ladder"]) is not None:
        return np.interp(values, ladder, np.arange(len(ladder)))
    return values

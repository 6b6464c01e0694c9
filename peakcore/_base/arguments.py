"""Checks of the arguments that are not data."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
# A C-ordered matrix of float32 or float64.
Matrix: TypeAlias = NDArray[np.floating[Any]]
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)


def real_number(
    name: str, value: object, least: float = 0, most: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `least` to `most`; `strict` leaves out `least` itself."""
    if isinstance(value, bool) or not isinstance(value, float | Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (math.isfinite(number) and least <= number <= most) or (strict and number == least):
        low = f"above {least:g}" if strict else f"at least {least:g}"
        high = f"at most {most:g}" if most < math.inf else "finite"
        raise ValueError(f"{name} must be {low} and {high}, not {value}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def per_column(name: str, value: object, n_columns: int) -> Floats:
    """One positive number for all columns or one for each, as one for each."""
    values = np.asarray(value)
    if values.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number or one number per column, not {value!r}")
    if values.shape not in ((), (n_columns,)):
        raise ValueError(
            f"{name} must be one number or {n_columns}, one per column, not shape {values.shape}"
        )
    if not 0 < values.min() <= values.max() < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value!r}")
    return np.full(n_columns, values, dtype=np.float64)


class TooFewRows(ValueError):
    """Fewer distinct rows than clusters."""

    n_distinct: int


def enough_rows(n_clusters: int, n_distinct: int, name: str = "n_clusters") -> None:
    if n_distinct < n_clusters:
        error = TooFewRows(
            f"{name} is {n_clusters}, but X has only {n_distinct} distinct rows"
            " (of positive weight)"
        )
        error.n_distinct = n_distinct
        raise error


def generator(random_state: object) -> "np.random.Generator":
    if isinstance(random_state, np.random.Generator):
        return random_state
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1, size=4))
    seed = None if random_state is None else whole_number("random_state", random_state, 0)
    return np.random.default_rng(seed)

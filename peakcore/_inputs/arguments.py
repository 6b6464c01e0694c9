"""Checks of the arguments that are not data."""

import math
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real

import numpy as np

LARGEST_COUNT = 2**31 - 1

type Seed = int | np.random.Generator | np.random.RandomState | None


def whole_number(name: str, value: object, least: int = 1, most: float = LARGEST_COUNT) -> int:
    if isinstance(value, Decimal | float) and not math.isfinite(_as_float(value)):
        raise ValueError(f"{name} must be a whole number, not {value}")
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value}")
    return int(value)


def whole_limit(name: str, value: object, least: int = 1) -> int:
    """A limit that may be set beyond all reach."""
    return min(whole_number(name, value, least, math.inf), LARGEST_COUNT)


def _as_float(value: Decimal | Real | float) -> float:
    try:
        return float(value)
    except OverflowError, ValueError:  # A huge integer, or a signalling NaN.
        return math.nan


def real_number(
    name: str, value: object, least: float = 0, most: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `least` to `most`; `strict` leaves out `least` itself."""
    if isinstance(value, bool) or not isinstance(value, float | Real | Decimal):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = _as_float(value)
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


def generator(random_state: object) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1, size=4))
    if random_state is None:
        return np.random.default_rng()
    return np.random.default_rng(whole_number("random_state", random_state, 0, math.inf))

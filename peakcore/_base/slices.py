"""NumPy's plain passes over long arrays, a slice at a time on threads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from peakcore._base import costs
from peakcore._base.rows import add_parts
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Mask

# Long enough that the time with the GIL hardly counts.
STEP = 1 << 16


def in_slices[T](function: Callable[[slice], T], n: int, team: Team, width: int = 1) -> list[T]:
    """The function of each slice of n rows, which hold `width` values each."""
    step = max(STEP // max(width, 1), 1)
    if n <= 2 * step:
        return [function(slice(0, n))]
    return team.map(
        lambda i: function(slice(i * step, min((i + 1) * step, n))),
        -(-n // step),
        costs.copy_rows(n, width),
    )


def filled(
    fill: Callable[[slice, Any], object], shape: Any, dtype: DTypeLike, team: Team, width: int = 1
) -> Any:
    """A new array, after fill(part, array[part]) for each of its slices."""
    out = np.empty(shape, dtype)
    in_slices(lambda part: fill(part, out[part]), len(out), team, width)
    return out


def computed(
    function: Callable[[slice], Any], shape: Any, dtype: DTypeLike, team: Team, width: int = 1
) -> Any:
    """The array whose slices the function gives."""
    return filled(lambda part, out: out.__setitem__(..., function(part)), shape, dtype, team, width)


def mapped(function: Callable[..., Any], team: Team, *arrays: NDArray[Any], width: int = 1) -> Any:
    """function(*arrays), which treats each row by itself and reads about `width` values for it."""
    if len(arrays[0]) * width <= 2 * STEP:
        return function(*arrays)

    def of(part: slice) -> Any:
        return function(*(each[part] for each in arrays))

    shape = len(arrays[0]), *(first := of(slice(1))).shape[1:]
    return computed(of, shape, first.dtype, team, max(first.size, width))


def counting(n: int, team: Team) -> Indices:
    if n <= 2 * STEP:
        return np.arange(n)
    return computed(lambda part: np.arange(part.start, part.stop), n, np.intp, team)


def full(n: int, value: object, dtype: DTypeLike, team: Team) -> Any:
    return computed(lambda _: value, n, dtype, team)


def take[A: NDArray[Any]](values: A, places: NDArray[Any], team: Team, out: Any = None) -> A:
    """values[places]"""
    if out is None:
        out = np.empty(places.shape + values.shape[1:], values.dtype)
    width = values[:1].size
    in_slices(lambda part: values.take(places[part], 0, out[part], "wrap"), len(out), team, width)
    return out


def put[A: NDArray[Any]](out: A, places: NDArray[Any], values: NDArray[Any], team: Team) -> A:
    """out[places] = values, where no place occurs twice."""
    width = values[:1].size
    in_slices(lambda part: out.__setitem__(places[part], values[part]), len(places), team, width)
    return out


def inverse_permutation(order: NDArray[Any], team: Team) -> Indices:
    """Where each number stands in the order."""
    return put(np.empty(len(order), np.intp), order, counting(len(order), team), team)


def places_of(mask: Mask, team: Team) -> Indices:
    if len(mask) <= 2 * STEP:
        return mask.nonzero()[0]
    starts = _counts_before(mask, team)
    out = np.empty(starts[-1], np.intp)

    def find(part: slice) -> None:
        first, stop = starts[part.start // STEP :][:2]
        np.add(mask[part].nonzero()[0], part.start, out=out[first:stop])

    in_slices(find, len(mask), team)
    return out


def run_numbers(is_first: Mask, team: Team) -> Indices:
    """Which run each place belongs to."""
    if len(is_first) <= 2 * STEP:
        return is_first.cumsum() - 1
    starts = _counts_before(is_first, team)
    return computed(
        lambda part: is_first[part].cumsum() + (starts[part.start // STEP] - 1),
        len(is_first),
        np.intp,
        team,
    )


def running_sums(values: Floats, team: Team) -> Floats:
    """`cumsum`, but for rounding. Of values that are not negative, they never fall."""
    if len(values) <= 2 * STEP:
        return values.cumsum()
    ends: Floats = filled(lambda part, out: values[part].cumsum(out=out), len(values), float, team)
    before = np.append(0, ends[STEP - 1 :: STEP].cumsum())
    in_slices(lambda part: ends[part].__iadd__(before[part.start // STEP]), len(ends), team)
    return ends


def weighted_sum(values: Floats, weights: Floats, team: Team) -> float:
    return float(
        sum(in_slices(lambda part: (values[part] * weights[part]).sum(), len(values), team))
    )


def tally(labels: Indices, weights: Floats | None, count: int, team: Team) -> Floats:
    """The weight of each of `count` labels."""
    step = max(2 * STEP, 16 * count, len(labels) // 256)
    parts = [slice(start, start + step) for start in range(0, len(labels), step)]
    sums = np.empty((len(parts), count))

    def add(i: int) -> None:
        sums[i] = np.bincount(
            labels[parts[i]], None if weights is None else weights[parts[i]], count
        )

    team.map(add, len(parts), costs.copy_rows(len(labels), 0))
    return add_parts(sums, team)


def _counts_before(mask: Mask, team: Team) -> Indices:
    return np.cumsum([0, *in_slices(lambda part: np.count_nonzero(mask[part]), len(mask), team)])

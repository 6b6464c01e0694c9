"""Columns that mislead a clustering: row numbers, and units that swamp the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from peakcore._base.samples import thinned
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.types import Floats, Indices
from peakcore._inputs.columns import Column
from peakcore._inputs.scales import LEAST_TO_JUDGE, numbers_the_rows, share_a_unit
from peakcore._summary.profiles import Profile, sorted_cells

# A column's place, and what to say of it.
type Cautions = Iterator[tuple[int, str]]

NUMBERS = "only numbers the rows; leave it out of a fit"
NAMES = "differs in every row; leave it out of a fit"
SWAMPS = "swamps the other columns by its units, and the clusters are bands of it; scale them"
ROWS_FOR_SPREADS, ROWS_FOR_BANDS = 256, 20_000
# Along a column of bands the cluster changes at most this often, as a share of chance.
MOST_CHANGES = 0.25


def dense_cautions(columns: list[Column], profiles: list[Profile], groups: Indices) -> Cautions:
    if (n := len(groups)) < LEAST_TO_JUDGE:
        return
    unique = [j for j, each in enumerate(profiles) if each.all_differ and columns[j].present.all()]
    yield from ((j, NAMES) for j in unique if profiles[j].kind == "category")
    yield from _row_numbers(((j, columns[j].values) for j in unique if columns[j].is_numeric), n)
    numeric = [j for j, each in enumerate(columns) if each.is_numeric and len(each.values)]
    # Each column is judged by itself, so one with gaps may lend the values of other rows.
    places = _spread_over(n)
    sample = np.empty((len(numeric), len(places)))
    for out, j in zip(sample, numeric, strict=True):
        values = columns[j].values
        out[:] = values[places if len(values) == n else places * len(values) // n]
    yield from _swamping(
        sample.T, numeric, lambda j: (columns[j].values, groups[columns[j].present])
    )


def sparse_cautions(X: SparseRows, groups: Indices) -> Cautions:
    if (n := len(groups)) < LEAST_TO_JUDGE:
        return
    by_column = X.transposed()
    full = np.flatnonzero(by_column.counts() >= n - 1).tolist()

    def column(j: int) -> Floats:
        return dense(by_column[j : j + 1])[0]

    yield from _row_numbers(((j, column(j)) for j in full), n)
    sample = dense(X.take(_spread_over(n)))
    yield from _swamping(sample, range(X.shape[1]), lambda j: (column(j), groups))


def _spread_over(n: int) -> Indices:
    return thinned(np.arange(n), ROWS_FOR_SPREADS).copy()


def _row_numbers(columns: Iterable[tuple[int, Floats]], n: int) -> Cautions:
    rows = np.arange(n)
    return ((j, NUMBERS) for j, each in columns if numbers_the_rows(each, rows))


def _swamping(
    sample: Floats, places: Sequence[int], with_groups: Callable[[int], tuple[Floats, Indices]]
) -> Cautions:
    """Nearly every table has unlike units. They did harm only if the clusters follow the widest
    column, which those of a scaled fit seldom do."""
    if len(places) < 2:
        return
    sample = sample.clip(-1e150, 1e150)
    variances = sample.var(axis=0)
    widest = places[int(variances.argmax())]
    is_most = variances.max() > variances.sum() / 2
    if is_most and _are_bands(*with_groups(widest)) and not share_a_unit(sample):
        yield widest, SWAMPS


def _are_bands(values: Floats, groups: Indices) -> bool:
    values, groups = thinned(values, ROWS_FOR_BANDS), thinned(groups, ROWS_FOR_BANDS)
    along, sizes = groups[sorted_cells(values)[0]], np.bincount(groups)
    by_chance = len(groups) - np.square(sizes).sum() / len(groups)
    beyond_borders = np.count_nonzero(np.diff(along)) - (np.count_nonzero(sizes) - 1)
    return bool(beyond_borders < MOST_CHANGES * (by_chance - np.count_nonzero(sizes)))

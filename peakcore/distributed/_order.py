"""Rows whose order changes each time that Dask computes them.

Without a client, Dask shuffles (for `merge`, `shuffle` and sorting) through files, to which the
threads append as they finish. Whatever belongs to such rows must be computed with them.
"""

from collections.abc import Callable, Iterable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.utils import key_split
lazy import pandas as pd
lazy from dask.dataframe.dask_expr._expr import are_co_aligned

NO_FIXED_ORDER = (
    "Dask puts these rows in another order each time that it computes them, as it does after a"
    " merge or a shuffle. Call persist() on the data first"
)


def shuffles_on_disk(graph: Iterable[Any]) -> bool:
    return any("zpartd" in key_split(key) for key in graph)


def is_aligned(frame: Any, other: Any) -> bool:
    """Whether both are frames or series that come from the same partitions, row for row."""
    if not (hasattr(frame, "divisions") and hasattr(other, "divisions")):
        return False
    return bool(are_co_aligned(frame.expr, other.expr))


def refused(lengths: list[int], dtype: type) -> Any:
    """An array of values that could not be matched to their rows."""
    refusal = dask.delayed(_refuse, pure=True)()
    return da.concatenate([da.from_delayed(refusal, (length,), dtype) for length in lengths])


def _refuse() -> None:
    raise ValueError(
        f"only frame.assign(name=labels) can match labels to their rows here: {NO_FIXED_ORDER}"
    )


class UnorderedLabels(da.Array):  # type: ignore[misc]
    """`frame.assign` calls these with the frame, and they then label its very partitions."""

    has_fixed_order = False
    _rows: Any
    _label: Callable[[Any], Any]

    @classmethod
    def of(cls, rows: Any, lengths: list[int], label: Callable[[Any], Any]) -> UnorderedLabels:
        alone = refused(lengths, np.intp)
        labels = cls(alone.dask, alone.name, alone.chunks, meta=alone)
        labels._rows, labels._label = rows, label
        return labels

    def __call__(self, frame: Any) -> Any:
        if not is_aligned(frame, self._rows):
            _refuse()
        return frame.map_partitions(_labelled, self._rows, self._label, meta=(None, np.intp))


def _labelled(partition: Any, rows: Any, label: Callable[[Any], Any]) -> Any:
    return pd.Series(label(rows), partition.index)

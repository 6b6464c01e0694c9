"""Graphs among the rows, given as matrices."""

from typing import Any

import numpy as np

from peakcore._base.types import Indices


def read_edges(graph: Any, n: int, name: str) -> Indices:
    """Each two rows whose entry in either direction is not zero, once, as an (m, 2) array."""
    if hasattr(graph, "tocoo"):  # SciPy's sparse arrays and matrices
        entries = graph.tocoo()
        shape, rows, columns, values = entries.shape, entries.row, entries.col, entries.data
    else:
        dense = np.asarray(graph)
        if dense.dtype.kind not in "biuf" or dense.ndim != 2:
            raise TypeError(f"{name} must be a square matrix of numbers, dense or sparse")
        shape, (rows, columns) = dense.shape, dense.nonzero()
        values = dense[rows, columns]
    if shape != (n, n):
        raise ValueError(f"{name} must have shape {n, n} for these rows, not {shape}")
    if np.isnan(values).any():
        raise ValueError(f"{name} has a missing value (NaN) in row {rows[np.isnan(values)][0]}")
    is_edge = (values != 0) & (rows != columns)
    lower, upper = np.minimum(rows, columns)[is_edge], np.maximum(rows, columns)[is_edge]
    if len(lower) and (lower.min() < 0 or upper.max() >= n):
        raise ValueError(f"{name} has an index outside its {n} rows")
    return distinct_edges(lower, upper, n)


def distinct_edges(lower: Indices, upper: Indices, n: int) -> Indices:
    keys = lower.astype(np.int64) * n + upper
    keys.sort()
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n))

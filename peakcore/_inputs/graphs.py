"""Graphs among the rows, given as matrices."""

from typing import Any

import numpy as np

from peakcore._base.sparse import SparseRows
from peakcore._base.team import Team
from peakcore._base.types import Indices
from peakcore._inputs.arrays import bad_cell, require_finite
from peakcore._inputs.sparse import checked_matrix


def read_distances(X: Any, team: Team, name: str = "X") -> SparseRows:
    """A sparse matrix of distances, in which a stored 0 is one too."""
    matrix = checked_matrix(X, name)
    rows = SparseRows(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
    if require_finite(rows, None, name, team).size and rows.values.min() < 0:
        at = int(rows.values.argmin())
        row = int(rows.starts.searchsorted(at, "right")) - 1
        raise ValueError(bad_cell(name, "a negative distance", row, rows.columns[at], None))
    return rows


def read_graph(X: Any, team: Team) -> SparseRows:
    """Each edge at both its ends, with the lesser of the lengths given."""
    given, n = read_distances(X, team), X.shape[0]
    if given.shape != (n, n):
        raise ValueError(f"a precomputed X must be square or condensed, not {X.shape}")
    rows, columns = given.spread(np.arange(n)), given.columns.astype(np.intp)
    if (is_off := (rows == columns) & (given.values > 1e-5 * given.values.max(initial=0))).any():
        raise ValueError(
            f"a precomputed X must be zero on the diagonal, but row {rows[is_off][0]} has"
            f" {given.values[is_off][0]}; does it hold similarities?"
        )
    is_edge = rows != columns
    keys = np.append((rows * n + columns)[is_edge], (columns * n + rows)[is_edge])
    order = keys.argsort(kind="stable")
    keys, lengths = keys[order], np.tile(given.values[is_edge], 2)[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, lengths = keys[firsts], np.minimum.reduceat(lengths, firsts)
    return SparseRows(keys.searchsorted(np.arange(n + 1) * n), keys % n, lengths, n)


def read_edges(graph: Any, n: int, name: str) -> Indices:
    """Each two rows whose entry in either direction is not zero, once, as an (m, 2) array."""
    if hasattr(graph, "tocoo"):  # SciPy's sparse arrays and matrices
        entries = checked_matrix(graph, name).tocoo()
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
    return distinct_edges(lower, upper, n)


def distinct_edges(lower: Indices, upper: Indices, n: int) -> Indices:
    keys = lower.astype(np.int64) * n + upper
    keys.sort()
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n))

"""SciPy's sparse arrays and matrices, and tables of sparse columns. It never imports SciPy."""

import copy
from typing import Any

import numpy as np

from peakcore._base import costs
from peakcore._base.resources import require_memory
from peakcore._base.samples import thinned
from peakcore._base.sparse import SparseRows, dense
from peakcore._base.team import Team
from peakcore._base.types import Matrix, Rows
from peakcore._inputs.compressed import regular_rows
from peakcore._inputs.names import Names
from peakcore._inputs.tables import MOST_ROWS, Table, as_table, require_cells

# A matrix is unpacked if its cells take no more than its entries do, and this many bytes more.
SPARE_BYTES, ENTRY_BYTES = 2_000_000, 12
# Rows are like documents if at most this share of at least so many columns is filled.
MOST_FILLED, LEAST_COLUMNS = 0.025, 128


def is_sparse(X: object) -> bool:
    return isinstance(X, SparseRows) or hasattr(X, "tocsr")


def may_be_sparse(X: object) -> bool:
    if (table := as_table(X)) is None:
        return is_sparse(X)
    return 8 * table.shape[0] * table.shape[1] > SPARE_BYTES and _has_sparse_columns(table)


def sparse_input(X: Any, team: Team, name: str, fitted: Names = None) -> tuple[object, Names]:
    """Sparse X as `SparseRows` with its names, or unpacked where that is as small. Else X."""
    names = None
    if (table := as_table(X)) is not None:
        if not may_be_sparse(table):
            return table, None
        table = table.matching(fitted, name)
        X, names = table.frame.to_native().sparse.to_coo(), table.names
    elif not hasattr(X, "tocsr"):
        return X, None
    is_usual = X.format == "csr" and X.ndim == 2 and X.dtype.kind in "biuf"
    rows = regular_rows(X, team) if is_usual else None
    matrix = checked_matrix(X, name) if rows is None else X
    cells = 8 * matrix.shape[0] * matrix.shape[1]
    if not costs.prefers("sparse_rows", cells > ENTRY_BYTES * matrix.nnz + SPARE_BYTES):
        return matrix.toarray() if table is None else table, None
    if rows is not None:
        return rows, names
    if not matrix.data.all():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return SparseRows(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1]), names


def _has_sparse_columns(table: Table) -> bool:
    """pandas' own, with 0 in the gaps."""
    if not table.keeps_sparse or not table.frame.implementation.is_pandas():
        return False
    dtypes = set(table.frame.to_native().dtypes.tolist())
    return all(getattr(each, "fill_value", None) == 0 and each.kind in "iuf" for each in dtypes)


def checked_matrix(X: Any, name: str) -> Any:
    """In CSR, with rising columns and duplicates summed. SciPy's own loops trust the indices."""
    if X.ndim > 2:
        raise ValueError(f"{name} must have 1 or 2 dimensions, not {X.ndim}")
    if X.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {X.dtype}")
    try:
        if hasattr(X, "check_format"):
            (X := copy.copy(X)).check_format()
        elif X.format == "coo":
            X = X.copy()  # A new one checks its indices.
    except ValueError as error:
        raise ValueError(f"{name} has indices outside its shape {X.shape}: {error}") from None
    X = X.reshape(-1, 1) if X.ndim == 1 else X
    require_cells(name, *X.shape)
    if X.shape[1] >= MOST_ROWS:
        raise ValueError(f"{name} has {X.shape[1]:,} columns, and the limit is {MOST_ROWS - 1:,}")
    if X.dtype.kind in "iu" and X.dtype.itemsize < 8:  # Sums of duplicates must not wrap.
        (X := X.tocoo(copy=True)).data = X.data.astype(np.int64)
    if X.format != "csr":
        return checked_matrix(X.tocsr(), name)
    # A new one has no stale note of being canonical.
    if not (X := type(X)((X.data, X.indices, X.indptr), shape=X.shape)).has_canonical_format:
        # Two transpositions sort in linear time, and a graph of neighbours comes unsorted.
        (X := X.tocsc().tocsr() if X.shape[1] <= X.nnz else X.copy()).sum_duplicates()
    return X


def unpacked(X: Any, name: str, purpose: str) -> object:
    """For the few uses that fill in every cell. Other input stays as it is."""
    if isinstance(X, SparseRows):
        return dense(X, purpose)
    if not may_be_sparse(X):
        return X
    if (table := as_table(X)) is not None:
        return Table(table.frame, keeps_sparse=False)
    matrix = checked_matrix(X, name)
    n, d = matrix.shape
    require_memory(8 * n * d, f"{purpose} ({n:,} by {d:,})", "keep fewer columns")
    return matrix.toarray()


def is_like_documents(X: Rows) -> bool:
    n, d = X.shape
    if isinstance(X, SparseRows):
        return d >= LEAST_COLUMNS and X.size <= MOST_FILLED * n * d
    if d < LEAST_COLUMNS or np.count_nonzero(some := thinned(X, 64)) > some.size / 4:
        return False
    return bool(np.count_nonzero(X) <= MOST_FILLED * X.size)


def by_content(X: Matrix | SparseRows) -> Rows:
    """Most documents share no word, so their distances tie but for rounding. Held sparse however
    they came, they round alike."""
    return SparseRows.of(X) if is_like_documents(X) else X

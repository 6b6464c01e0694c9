"""The Ptree of Chen, Min, Zheng and Yang (2008)."""

import numpy as np

from peakcore._base.docstrings import documented
from peakcore._base.order import sort_rows
from peakcore._base.results import Result, result
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices, Matrix
from peakcore._inputs.arguments import whole_number
from peakcore._inputs.arrays import read
from peakcore._neighbors.tree import Tree


@result
class Ptree(Result):
    """A full binary tree of median splits.

    Attributes
    ----------
    leaves : 2^depth arrays of rows, from left to right.
    split_dims, split_values : for each node, level by level, the column that it splits on and the
        largest value that goes left.
    """

    leaves: tuple[Indices, ...]
    split_dims: Indices
    split_values: Floats

    def __repr__(self) -> str:
        return f"Ptree({len(self.leaves)} leaves, {sum(map(len, self.leaves))} rows)"


@documented()
def ptree(X: object, depth: int, *, n_threads: int | None = None) -> Ptree:
    """Split the rows into 2^depth leaves whose sizes differ by at most one.

    A node splits at the median of its widest column among those not yet used above it. Once all
    have been used, widths count relative to the column's whole range.

    Parameters
    ----------
    depth : int
        The number of splits above each leaf.

    Returns
    -------
    Ptree
        With `leaves`, `split_dims` and `split_values`.

    References
    ----------
    Chen, Min, Zheng and Yang (2008). Quick mountain clustering algorithm. In Chinese.

    Examples
    --------
    >>> import peakcore as pc
    >>> [leaf.tolist() for leaf in pc.ptree([5, 1, 9, 3], depth=1).leaves]
    [[1, 3], [0, 2]]
    """
    with Team(n_threads) as team:
        data = read(X, team)
        depth = checked_depth(depth, len(data.values))
        tree, leaves = grow(data.values, sort_rows(data.values, None, team)[0], depth, team)
    dims, values = np.asarray(tree.split_dims), np.asarray(tree.split_values)
    if data.shifts is not None:
        values += np.array(data.shifts, np.float64)[dims]
    return Ptree(leaves, dims, values)


def checked_depth(depth: object, n_rows: int) -> int:
    depth = whole_number("depth", depth, 0)
    if depth >= n_rows.bit_length():
        raise ValueError(
            f"depth {depth} needs 2^{depth} rows, one for each leaf, but X has {n_rows}"
        )
    return depth


def grow(X: Matrix, rows: Indices, depth: int, team: Team) -> tuple[Tree, tuple[Indices, ...]]:
    """The tree on sorted `rows`, which it takes over, and its leaves, each still sorted."""
    tree = Tree(X, rows, depth, None, 1, team)
    rows.setflags(write=False)
    starts, stops = (
        np.asarray(ends[tree.first_leaf :]).tolist() for ends in (tree.start, tree.stop)
    )
    return tree, tuple(rows[start:stop] for start, stop in zip(starts, stops, strict=True))

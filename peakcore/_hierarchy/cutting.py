"""From a linkage matrix to labels."""

import numpy as np
from numpy.typing import ArrayLike

from peakcore._base.docstrings import documented
from peakcore._base.numbering import by_first_row
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._hierarchy.matrices import checked_children, highest_below, tops
from peakcore._inputs.arguments import real_number, whole_number
from peakcore._inputs.arrays import read


@documented()
def cut(Z: ArrayLike, n_clusters: int | None = None, *, height: float | None = None) -> Indices:
    """Label the rows of a linkage matrix.

    Parameters
    ----------
    Z : (n - 1, 4) array
        From `linkage`, `diana` or SciPy.
    n_clusters : int
        Undo the last merges. There are exactly this many clusters, whatever the heights.
    height : float
        Instead, keep a merge if it and all below it are at most this high.

    Returns
    -------
    (n,) array
        Labels, numbered in order of each cluster's first row.

    References
    ----------
    Müllner (2011). Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.

    Examples
    --------
    >>> import peakcore as pc
    >>> pc.cut(pc.linkage([[0], [1], [5]]), 2).tolist()
    [0, 0, 1]
    """
    children, heights = read_linkage(Z)
    n = len(heights) + 1
    if (n_clusters is None) == (height is None):
        raise ValueError("give either n_clusters or height")
    if n_clusters is None:
        kept = highest_below(children, heights) <= (
            height if height == np.inf else real_number("height", height)
        )
    elif whole_number("n_clusters", n_clusters) > n:
        raise ValueError(f"n_clusters is {n_clusters}, but there are only {n} rows")
    else:
        kept = np.arange(n - 1) < n - n_clusters
    labels = tops(children, kept.view(np.uint8))
    return by_first_row(labels)[labels]


def read_linkage(Z: ArrayLike) -> tuple[Indices, Floats]:
    """The two children and the height of each merge."""
    if np.ndim(Z) != 2 or np.shape(Z)[1] != 4:
        raise ValueError(f"Z must be a linkage matrix, of 4 columns, not of shape {np.shape(Z)}")
    if not np.shape(Z)[0]:
        return np.empty((0, 2), np.intp), np.empty(0)
    values = np.asarray(Z)
    if values.dtype.kind == "f" and (is_apart := values[:, 2] == np.inf).any():
        children, heights = read_linkage(np.where(np.outer(is_apart, [0, 0, 1, 0]), 0, values))
        return children, np.where(is_apart, np.inf, heights)  # A graph's components join there.
    matrix = read(Z, Team(1), "Z", shift=False).values.astype(np.float64, copy=False)
    return checked_children(matrix), matrix[:, 2]

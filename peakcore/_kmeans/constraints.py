"""Reads constraints, and refuses those that contradict each other."""

from dataclasses import dataclass

import numpy as np

from peakcore._base.types import Indices
from peakcore._inputs.arguments import LARGEST_COUNT, enough_rows
from peakcore._kmeans.colouring import components


@dataclass(frozen=True)
class Constraints:
    """Rows that a pair names are `bound`, in groups that must-links hold together."""

    lo: Indices
    hi: Indices
    bound: Indices
    groups: Indices  # of each bound row
    cannot: Indices  # pairs of groups


def read_constraints(
    order: Indices,
    k: int,
    min_size: object,
    max_size: object,
    must_link: object,
    cannot_link: object,
) -> Constraints:
    """For the rows in this order. Errors name rows as the caller numbers them."""
    n, places = len(order), order.argsort()
    enough_rows(k, n)
    lo, hi = _sizes("min_size", min_size, k, 0), _sizes("max_size", max_size, k, n)
    if (lo > hi).any():
        raise ValueError(f"min_size is above max_size for cluster {np.argmax(lo > hi)}")
    lo, hi = lo.clip(max=n + 1), hi.clip(max=n)
    if lo.sum() > n:
        raise ValueError(f"min_size contradicts the data: it needs {lo.sum()} rows, and X has {n}")
    if hi.sum() < n:
        raise ValueError(f"max_size contradicts the data: it allows {hi.sum()} rows, and X has {n}")
    must, cannot = (
        places[_pairs("must_link", must_link, n)],
        places[_pairs("cannot_link", cannot_link, n)],
    )
    bound, roots = np.unique(np.vstack([must, cannot])), components(n, must)
    leaders, groups, counts = np.unique(roots[bound], return_inverse=True, return_counts=True)
    rivals = leaders.searchsorted(roots[cannot])
    if (inside := rivals[:, 0] == rivals[:, 1]).any():
        a, b = order[cannot[inside.argmax()]]
        reason = (
            "a row cannot be apart from itself" if a == b else "a chain of must_link joins them"
        )
        raise ValueError(f"cannot_link between rows {a} and {b} is a contradiction: {reason}")
    if counts.max(initial=0) > hi.max():
        raise ValueError(
            f"must_link contradicts max_size: it joins {counts.max()} rows with row"
            f" {order[leaders[counts.argmax()]]}, and no cluster may hold over {hi.max()}"
        )
    if (n_groups := n - len(bound) + len(leaders)) < k:
        raise ValueError(f"must_link contradicts n_clusters: it leaves {n_groups} groups for {k}")
    if k == 1 and len(cannot):
        raise ValueError("cannot_link contradicts n_clusters=1")
    if k == 2:
        _require_two_sides(len(leaders), rivals, order[leaders])
    return Constraints(lo, hi, bound, groups, rivals)


def match_limits(sizes: Indices, lo: Indices, hi: Indices) -> Indices:
    """For each pair of limits, the cluster to take it, so that few rows have to move."""
    owners = np.empty(len(sizes), np.intp)
    owners[np.lexsort((hi, lo + hi))] = sizes.argsort(kind="stable")

    def misfit(size: Indices, low: Indices, high: Indices) -> Indices:
        return np.maximum(np.maximum(low - size, size - high), 0)

    # Ranks alone can fail where one cluster's limits enclose another's, so pairs trade places.
    improved = True
    while improved:
        improved = False
        for a in np.flatnonzero(misfit(sizes[owners], lo, hi)):
            held = sizes[owners]
            now = misfit(held, lo, hi)
            gains = now[a] + now - misfit(held, lo[a], hi[a]) - misfit(held[a], lo, hi)
            if gains[b := gains.argmax()] > 0:
                owners[[a, b]], improved = owners[[b, a]], True
    return owners


def _sizes(name: str, given: object, k: int, default: int) -> Indices:
    sizes = np.asarray(default if given is None else given)
    if sizes.dtype.kind not in "iu" or sizes.shape not in ((), (k,)) or sizes.min() < 0:
        raise ValueError(
            f"{name} must be one whole number from 0 up, or {k} of them, not {given!r}"
        )
    return np.full(k, np.minimum(sizes.astype(np.uint64), LARGEST_COUNT), np.intp)


def _pairs(name: str, given: object, n: int) -> Indices:
    pairs = np.asarray([] if given is None else list(given) if isinstance(given, set) else given)
    if not pairs.size:
        return np.empty((0, 2), np.intp)
    if pairs.dtype.kind not in "iu" or pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"{name} must be pairs of row numbers, of shape (m, 2)")
    if (outside := (pairs < 0) | (pairs >= n)).any():
        raise ValueError(f"{name} names row {pairs[outside][0]}, but X has rows 0 to {n - 1}")
    return pairs.astype(np.intp)


def _require_two_sides(m: int, rivals: Indices, rows: Indices) -> None:
    """Item 2g says that group g is on the left, and 2g + 1 on the right. Rivals tie opposites."""
    roots = components(2 * m, np.vstack([2 * rivals + [0, 1], 2 * rivals + [1, 0]]))
    left, right = roots[::2], roots[1::2]
    if (left == right).any():
        raise ValueError(
            "cannot_link contradicts n_clusters=2: its pairs form a ring of odd length, linked to"
            f" row {rows[np.argmax(left == right)]}"
        )

"""Reads constraints, and refuses those that contradict each other."""

from dataclasses import dataclass

import numpy as np

from peakcore._base.grouping import sums_by
from peakcore._base.slices import inverse_permutation
from peakcore._base.team import Team
from peakcore._base.types import Floats, Indices
from peakcore._inputs.arguments import LARGEST_COUNT, enough_rows
from peakcore._kmeans.colouring import components

ROUNDING = 1e-13


@dataclass(frozen=True)
class Constraints:
    """Rows that a pair names are `bound`, in groups that must-links hold together."""

    lo: Indices
    hi: Indices
    bound: Indices
    groups: Indices  # of each bound row
    cannot: Indices  # pairs of groups


@dataclass(frozen=True)
class WeightLimits:
    lo: Floats
    hi: Floats
    weights: Floats  # of the rows


def only_sizes(lo: Floats, hi: Floats) -> Constraints:
    none = np.empty(0, np.intp)
    return Constraints(lo.astype(np.intp), hi.astype(np.intp), none, none, none.reshape(0, 2))


def read_constraints(
    order: Indices,
    weights: Floats | None,
    k: int,
    min_size: object,
    max_size: object,
    must_link: object,
    cannot_link: object,
    team: Team,
) -> Constraints:
    """For the rows in this order. Errors name rows as the caller numbers them."""
    n, places = len(order), inverse_permutation(order, team)
    enough_rows(k, n)
    lo, hi = _sizes("min_size", min_size, k, 0), _sizes("max_size", max_size, k, n)
    if weights is not None:
        _require_counts(lo, hi, n, float(weights.sum()))
    if max_size is not None and (lo > hi).any():
        raise ValueError(f"min_size is above max_size for cluster {np.argmax(lo > hi)}")
    if (needed := sum(lo.tolist())) > n:
        raise ValueError(f"min_size contradicts the data: it needs {needed} rows, and X has {n}")
    hi = hi.clip(max=n)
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


def read_weight_limits(
    order: Indices,
    weights: Floats | None,
    rules: Constraints,
    min_weight: object,
    max_weight: object,
) -> WeightLimits | None:
    """None if no limit can bind."""
    if min_weight is None and max_weight is None:
        return None
    weights, k = np.ones(len(order)) if weights is None else weights, len(rules.lo)
    lo, hi = _loads("min_weight", min_weight, k, 0), _loads("max_weight", max_weight, k, np.inf)
    if (lo > hi).any():
        raise ValueError(f"min_weight is above max_weight for cluster {np.argmax(lo > hi)}")
    # Three rows of 0.1 fit a limit of 0.3, however their sum rounds.
    total, lo, hi = weights.sum(), lo * (1 - ROUNDING), hi * (1 + ROUNDING)
    if not (weights % 1).any():
        lo, hi = np.ceil(lo), np.floor(hi)
    if lo.sum() > total:
        raise ValueError(
            f"min_weight contradicts the data: it needs {lo.sum():,.9g}, and the rows weigh"
            f" {total:,.9g}"
        )
    if hi.sum() < total:
        raise ValueError(
            f"max_weight contradicts the data: it allows {hi.sum():,.9g}, and the rows weigh"
            f" {total:,.9g}"
        )
    if not lo.any() and hi.min() >= total:
        return None
    joined = weights.copy()
    joined[rules.bound] = sums_by(rules.groups, weights[rules.bound])[rules.groups]
    # What the other clusters need is a limit too.
    name, room = min(
        ("max_weight", hi.max()), ("min_weight", total - lo.sum() + lo.max()), key=lambda x: x[1]
    )
    if joined[row := joined.argmax()] > room * (1 + ROUNDING):
        links = " with the rows that must_link joins to it" * bool(joined[row] > weights[row])
        raise ValueError(
            f"{name} contradicts the data: row {order[row]}{links} weighs {joined[row]:,.9g}, and"
            f" no cluster has room for over {room:,.9g}"
        )
    return WeightLimits(lo, hi.clip(max=2 * total), weights)


def match_limits(sizes: Indices, lo: Indices, hi: Indices) -> Indices:
    """For each pair of limits, the cluster to take it, so that few rows have to move."""
    owners = np.empty(len(sizes), np.intp)
    owners[np.lexsort((hi, lo + hi))] = sizes.argsort(kind="stable")

    def misfit(size: Indices, low: Indices, high: Indices) -> Indices:
        excess = np.maximum(low - size, size - high)
        return excess.clip(0)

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


def _require_counts(lo: Indices, hi: Indices, n: int, total_weight: float) -> None:
    """A limit that no count of rows reaches, and a cluster's weight can, was meant for weight."""
    for name, sizes, least in [("min", lo, 0), ("max", hi, total_weight / len(hi))]:
        if n < sizes.max() <= total_weight and sizes.mean() >= least:
            raise ValueError(
                f"{name}_size counts rows, and {sizes.max():,} is above the {n:,} that X has; to"
                " limit each cluster's sum of sample_weight, use min_weight and max_weight"
            )


def _loads(name: str, given: object, k: int, default: float) -> Floats:
    loads = np.asarray(default if given is None else given)
    if loads.dtype.kind not in "iuf" or loads.shape not in ((), (k,)) or not loads.min() >= 0:
        raise ValueError(f"{name} must be one number from 0 up, or {k} of them, not {given!r}")
    return np.full(k, loads, np.float64)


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

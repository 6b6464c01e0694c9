"""The peak methods, straight from their definitions, in float64."""

import itertools

import numpy as np


def scale_of(X, radius, weights=None):
    span = np.ptp(X if weights is None else X[weights > 0], axis=0)
    return np.divide(1, radius * span, out=np.zeros(len(span)), where=span > 0)


def squares(A, B, scale):
    total = np.zeros((len(A), len(B)))
    for a, b, factor in zip(A.T, B.T, scale, strict=True):
        total += ((a[:, None] - b) * factor) ** 2
    return total


def potentials(X, scale, weights=None, at=None):
    at = X if at is None else at
    weights = np.ones(len(X)) if weights is None else weights
    blocks = np.array_split(at, len(at) // 64 + 1)
    return np.concatenate([np.exp(-4 * squares(block, X, scale)) @ weights for block in blocks])


def pick(sites, P, scale, n_clusters=None, squash=1.25, accept=0.5, reject=0.15):
    """The chosen sites and their heights."""
    ranks = np.argsort(np.lexsort(sites.T[::-1]))
    first, nearest, chosen, heights = P.max(), np.full(len(P), np.inf), [], []
    while len(chosen) != n_clusters:
        q = P / first
        eligible = q > 1e-10 if n_clusters else (q > accept) | ((q > reject) & (q + nearest >= 1))
        eligible |= not chosen
        if not eligible.any():
            break
        tied = np.flatnonzero(eligible & (P[eligible].max() - 1e-10 * first <= P))
        winner = tied[ranks[tied].argmin()]
        chosen.append(winner)
        heights.append(P[winner])
        D2 = squares(sites, sites[[winner]], scale)[:, 0]
        P = np.where(D2 == 0, 0, np.maximum(0, P - P[winner] * np.exp(-4 * D2 / squash**2)))
        nearest = np.minimum(nearest, np.sqrt(D2))
    return np.array(chosen), np.array(heights)


def subtractive(X, scale, weights=None, **rules):
    return pick(X, potentials(X, scale, weights), scale, **rules)


def mountain(X, scale, grid, **rules):
    axes = map(np.linspace, X.min(axis=0), X.max(axis=0), grid, strict=True)
    nodes = np.array(list(itertools.product(*axes)))
    chosen, heights = pick(nodes, potentials(X, scale, at=nodes), scale, **rules)
    return nodes[chosen], heights


def ptree(X, depth):
    """The leaves, split columns and split values."""
    whole = np.ptp(X, axis=0)
    varying = np.flatnonzero(whole).tolist()
    nodes, dims, values = [(np.arange(len(X)), [])], [], []
    for level in range(depth):
        children = []
        for rows, used in nodes:
            ranges = np.ptp(X[rows], axis=0)
            if level < len(varying):
                column = max((j for j in varying if j not in used), key=lambda j: ranges[j])
            else:
                column = max(varying, key=lambda j: ranges[j] / whole[j], default=0)
            ordered = rows[np.lexsort([rows, *X[rows].T[::-1], X[rows, column]])]
            left, right = np.split(ordered, [(len(rows) + 1) // 2])
            dims.append(column)
            values.append(X[left[-1], column])
            children += [(left, [*used, column]), (right, [*used, column])]
        nodes = children
    return [np.sort(rows) for rows, _ in nodes], dims, values


def quick_mountain(X, scale, depth):
    """The candidates and the centres."""
    leaves = ptree(X, depth)[0]
    candidates = np.concatenate([rows[subtractive(X[rows], scale)[0]] for rows in leaves])
    return candidates, X[candidates[subtractive(X[candidates], scale)[0]]]

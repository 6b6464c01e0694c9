"""SciPy's linkage matrix: writing one, and cutting one."""

import numpy as np

from peakcore._base.matrix cimport prefetch
from peakcore._base.union_find cimport find_root

from peakcore._base.counting_sort import sorted_by

cdef enum:
    AHEAD = 12


def linkage_matrix(const Py_ssize_t[:, :] pairs, const double[:] heights):
    """From merges that each name any row of the two clusters."""
    cdef Py_ssize_t i, side, a, b, n = heights.shape[0] + 1
    cdef Py_ssize_t[::1] parents = np.arange(n)
    # At each root: how many rows have joined it, and the number of its last merge, from 1.
    cdef int[:, ::1] tops = np.zeros((n, 2), np.intc)
    matrix = np.empty((n - 1, 4))
    cdef double[:, ::1] Z = matrix
    with nogil:
        for i in range(n - 1):
            for side in range(2 * (i + 2 * AHEAD < n - 1)):
                prefetch(&parents[pairs[i + 2 * AHEAD, side]])
                a = parents[pairs[i + AHEAD, side]]
                prefetch(&parents[a])
                prefetch(&tops[a, 0])
            a, b = find_root(&parents[0], pairs[i, 0]), find_root(&parents[0], pairs[i, 1])
            if tops[a, 0] < tops[b, 0]:
                a, b = b, a
            Z[i, 0] = n - 1 + tops[a, 1] if tops[a, 1] else a
            Z[i, 1] = n - 1 + tops[b, 1] if tops[b, 1] else b
            parents[b], tops[a, 0], tops[a, 1] = a, tops[a, 0] + tops[b, 0] + 1, i + 1
            Z[i, 0], Z[i, 1] = min(Z[i, 0], Z[i, 1]), max(Z[i, 0], Z[i, 1])
            Z[i, 2], Z[i, 3] = heights[i], tops[a, 0] + 1
    return matrix


def balanced_merges(places, team):
    """Merges of each place's rows in pairs, then pairs of pairs and so on. A chain of thousands
    would overflow the stack of any program that walks the tree."""
    cdef const Py_ssize_t[::1] order, edges
    order, edges = sorted_by(places, team)
    cdef Py_ssize_t i, at, place, n_kept, count = 0, stride = 1, n_open = edges.shape[0] - 1
    cdef Py_ssize_t[::1] unfinished = np.arange(n_open)
    found = np.empty((order.shape[0], 2), np.intp)
    cdef Py_ssize_t[:, ::1] pairs = found
    while n_open:
        n_kept = 0
        for i in range(n_open):
            place = unfinished[n_kept] = unfinished[i]
            for at from edges[place] + stride <= at < edges[place + 1] by 2 * stride:
                pairs[count, 0], pairs[count, 1] = order[at - stride], order[at]
                count += 1
            n_kept += edges[place + 1] - edges[place] > 2 * stride
        n_open, stride = n_kept, 2 * stride
    return found[:count]


def checked_children(const double[:, ::1] Z):
    cdef Py_ssize_t i, j, node, n = Z.shape[0] + 1
    cdef unsigned char[::1] used = np.zeros(2 * n, np.uint8)
    found = np.empty((n - 1, 2), np.intp)
    cdef Py_ssize_t[:, ::1] children = found
    for i in range(n - 1):
        for j in range(2):
            if not 0 <= Z[i, j] < n + i or Z[i, j] != <Py_ssize_t>Z[i, j]:
                raise ValueError(f"Z is no linkage matrix: row {i} names no known cluster")
            node = children[i, j] = <Py_ssize_t>Z[i, j]
            if used[node]:
                raise ValueError(f"Z is no linkage matrix: it merges cluster {node} twice")
            used[node] = True
    return found


def highest_below(const Py_ssize_t[:, ::1] children, const double[:] heights):
    """For each merge, the greatest height in its subtree."""
    cdef Py_ssize_t i, n = heights.shape[0] + 1
    cdef double[::1] highest = np.full(2 * n - 1, -np.inf)
    with nogil:
        for i in range(n - 1):
            highest[n + i] = max(heights[i], highest[children[i, 0]], highest[children[i, 1]])
    return np.asarray(highest[n:])


def tops(const Py_ssize_t[:, ::1] children, const unsigned char[::1] kept):
    """For each row, the highest node that the kept merges lead it to."""
    cdef Py_ssize_t i, n = kept.shape[0] + 1
    cdef Py_ssize_t[::1] top = np.arange(2 * n - 1)
    with nogil:
        for i in range(n - 2, -1, -1):
            if kept[i]:
                top[children[i, 0]] = top[children[i, 1]] = top[n + i]
    return np.asarray(top[:n])

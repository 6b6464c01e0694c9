"""The components of a graph, and a forest that spans them."""

import numpy as np

from peakcore._base.union_find cimport find_root, unite


def roots(const Py_ssize_t[:, ::1] edges, Py_ssize_t n):
    """For each node, the first of its component."""
    cdef Py_ssize_t[::1] parents = np.arange(n)
    cdef Py_ssize_t i
    with nogil:
        for i in range(edges.shape[0]):
            unite(&parents[0], edges[i, 0], edges[i, 1])
        for i in range(n):
            parents[i] = find_root(&parents[0], i)
    return np.asarray(parents)


def forest_edges(const Py_ssize_t[:, ::1] edges, Py_ssize_t n):
    """The places of the edges that close no cycle with earlier ones."""
    cdef Py_ssize_t[::1] parents = np.arange(n), kept = np.empty(n, np.intp)
    cdef Py_ssize_t i, count = 0
    with nogil:
        for i in range(edges.shape[0]):
            kept[count] = i
            count += unite(&parents[0], edges[i, 0], edges[i, 1])
    return np.asarray(kept)[:count]

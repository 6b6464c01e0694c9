"""Loops over the graph of nearest neighbours."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.union_find cimport find_root


def smoothed(const double[::1] values, const int[:, ::1] graph, Py_ssize_t k, int times):
    """Replace each value by its mean with those of its k nearest neighbours, several times."""
    cdef double[::1] out
    cdef Py_ssize_t i, j
    cdef double total
    for _ in range(times):
        out = np.empty(values.shape[0])
        with nogil:
            for i in range(values.shape[0]):
                total = values[i]
                for j in range(k):
                    total += values[graph[i, j]]
                out[i] = total / (k + 1)
        values = out
    return np.asarray(values)


def basins(const double[::1] heights, const int[:, ::1] graph, Py_ssize_t k):
    """Each row steps to its nearest higher neighbour among k, until it is on a peak."""
    cdef Py_ssize_t[::1] up = np.arange(heights.shape[0]), numbers = np.empty_like(up)
    cdef Py_ssize_t i, j, other, count = 0
    with nogil:
        for i in range(up.shape[0]):
            for j in range(k):
                other = graph[i, j]
                if heights[other] > heights[i] or (heights[other] == heights[i] and other < i):
                    up[i] = other
                    break
            numbers[i] = count
            count += up[i] == i
        for i in range(up.shape[0]):
            numbers[i] = numbers[find_root(&up[0], i)]
    return np.asarray(numbers), count


def borders(const Py_ssize_t[::1] labels, const int[:, ::1] graph, const double[::1] radii,
            const double[:, ::1] lengths, double edge_radius):
    """The pairs of clusters that touch, some repeated, and for each the number of edges across, the
    sum of their reciprocal radii, which is a flow of density, and the shortest length: as it is,
    and in radii of its denser end."""
    cdef Py_ssize_t room = min(graph.size, 2 * graph.shape[0] + 4096) + graph.shape[1]
    cdef Py_ssize_t[:, ::1] pairs = np.empty((room, 2), np.intp)
    cdef double[:, ::1] sums = np.empty((room, 4))
    # Rows come in tree order, so a pair's edges come together and a small cache merges most.
    cdef Py_ssize_t[::1] recent = np.zeros(4096, np.intp)
    cdef Py_ssize_t i, j, a, b, other, slot, at, count = 0
    with nogil:
        for i in range(graph.shape[0]):
            if count + graph.shape[1] > pairs.shape[0]:
                with gil:
                    pairs, sums = np.concatenate([pairs, pairs]), np.concatenate([sums, sums])
            for j in range(graph.shape[1]):
                other = graph[i, j]
                if labels[i] == labels[other]:
                    continue
                a, b = min(labels[i], labels[other]), max(labels[i], labels[other])
                slot = (61 * a + b) & 4095
                at = recent[slot]
                if not (count and pairs[at, 0] == a and pairs[at, 1] == b):
                    at = recent[slot] = count
                    pairs[at, 0], pairs[at, 1], count = a, b, count + 1
                    sums[at, 0], sums[at, 1], sums[at, 2] = 0, 0, lengths[i, j]
                    sums[at, 3] = INFINITY
                sums[at, 0] += 1
                sums[at, 1] += 1 / max(radii[i], radii[other], edge_radius * lengths[i, j])
                sums[at, 2] = min(sums[at, 2], lengths[i, j])
                sums[at, 3] = min(sums[at, 3], lengths[i, j] / min(radii[i], radii[other]))
    return np.asarray(pairs[:count]), np.asarray(sums[:count])


def voted(const Py_ssize_t[::1] labels, const int[:, ::1] graph):
    """The commonest label among each row's neighbours; its own on a tie."""
    cdef Py_ssize_t[::1] out = np.array(labels), votes = np.zeros(np.max(labels) + 1, np.intp)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(graph.shape[0]):
            for j in range(graph.shape[1]):
                votes[labels[graph[i, j]]] += 1
            for j in range(graph.shape[1]):
                if votes[labels[graph[i, j]]] > votes[out[i]]:
                    out[i] = labels[graph[i, j]]
            for j in range(graph.shape[1]):
                votes[labels[graph[i, j]]] = 0
    return np.asarray(out)


def agreement(const Py_ssize_t[::1] labels, const int[:, ::1] graph):
    """The share of each row and its neighbours that have its label."""
    cdef double[::1] out = np.empty(graph.shape[0])
    cdef Py_ssize_t i, j, count
    with nogil:
        for i in range(graph.shape[0]):
            count = 1
            for j in range(graph.shape[1]):
                count += labels[graph[i, j]] == labels[i]
            out[i] = count / (graph.shape[1] + 1.0)
    return np.asarray(out)

"""Loops over the graph of nearest neighbours."""

import numpy as np

from libc.math cimport log, sqrt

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


def saddles(const Py_ssize_t[::1] basin, const double[::1] radii, const int[:, ::1] graph,
            const double[:, ::1] lengths):
    """The pairs of basins that touch, some repeated, and the least radius at which they do."""
    cdef Py_ssize_t[:, ::1] pairs = np.empty((graph.size, 2), np.intp)
    cdef double[::1] widths = np.empty(graph.size)
    # Rows come in tree order, so a pair's edges come together and a small cache merges most.
    cdef Py_ssize_t[::1] recent = np.zeros(4096, np.intp)
    cdef Py_ssize_t i, j, a, b, slot, count = 0
    cdef double width
    with nogil:
        for i in range(graph.shape[0]):
            for j in range(graph.shape[1]):
                a, b = min(basin[i], basin[graph[i, j]]), max(basin[i], basin[graph[i, j]])
                if a == b:
                    continue
                width, slot = max(radii[i], radii[graph[i, j]], lengths[i, j]), (61 * a + b) & 4095
                if count and pairs[recent[slot], 0] == a and pairs[recent[slot], 1] == b:
                    widths[recent[slot]] = min(widths[recent[slot]], width)
                else:
                    pairs[count, 0], pairs[count, 1], widths[count] = a, b, width
                    recent[slot] = count
                    count += 1
    return np.asarray(pairs[:count]), np.asarray(widths[:count])


# What a cluster knows of its rows: their number and weight, and the sums of radius^-POWER and of
# the reciprocals of their local dimensions.
cdef enum:
    COUNT, WEIGHT, HEIGHT, INVERSE_DIMENSION

POWER = 7


def merge(const Py_ssize_t[:, ::1] pairs, const double[::1] widths, double[:, ::1] sums,
          double least_count, double least_weight, double k, double n, double most_dimensions):
    """Join clusters across each saddle, the highest first, unless the valley is significant."""
    cdef Py_ssize_t[::1] parents = np.arange(sums.shape[0])
    cdef Py_ssize_t i, j, a, b
    cdef double dimension, level, depth, power = POWER, chance = sqrt(2 * log(1 + n / k))
    cdef bint changed = True
    with nogil:
        while changed:
            changed = False
            for i in range(pairs.shape[0]):
                a, b = find_root(&parents[0], pairs[i, 0]), find_root(&parents[0], pairs[i, 1])
                if a == b:
                    continue
                dimension = ((sums[a, COUNT] + sums[b, COUNT])
                             / (sums[a, INVERSE_DIMENSION] + sums[b, INVERSE_DIMENSION] + 1e-300))
                dimension = max(1.0, min(dimension, most_dimensions))
                level = min(sums[a, HEIGHT] / sums[a, COUNT], sums[b, HEIGHT] / sums[b, COUNT])
                # Of the log density, in standard errors. Chance digs deeper valleys among more
                # rows, and along a thin shape, where no path leads around them.
                depth = (log(level) / power + log(widths[i])) * dimension * sqrt(k)
                if (depth <= 0.7 * (1 + 1 / dimension ** 2) * chance - 0.5
                        or min(sums[a, COUNT], sums[b, COUNT]) < least_count
                        or min(sums[a, WEIGHT], sums[b, WEIGHT]) < least_weight):
                    parents[b], changed = a, True
                    for j in range(sums.shape[1]):
                        sums[a, j] += sums[b, j]
        for i in range(parents.shape[0]):
            parents[i] = find_root(&parents[0], i)
    return np.asarray(parents)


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

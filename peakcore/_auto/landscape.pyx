"""Loops over the graph of nearest neighbours. Each has a part that runs on a slice of rows."""

from functools import partial

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.union_find cimport find_root

from peakcore._base.slices import counting, filled, in_slices, run_numbers, take
from peakcore._base.spread import joined

cdef enum:
    RECENT = 4096
    WIDTH = 4  # A row costs as much as so many values of a plain pass.


def smoothed(values, graph, k, times, team):
    """Replace each value by its mean with those of its k nearest neighbours, several times."""
    for _ in range(times):
        values = filled(partial(smooth, values, k, graph), len(graph), np.float64, team, WIDTH)
    return values


def smooth(const double[::1] values, Py_ssize_t k, const int[:, ::1] graph, slice part,
           double[::1] out):
    cdef Py_ssize_t i, j, start = part.start
    cdef double total
    with nogil:
        for i in range(start, start + out.shape[0]):
            total = values[i]
            for j in range(k):
                total += values[graph[i, j]]
            out[i - start] = total / (k + 1)


def basins(heights, graph, k, team):
    """Each row steps to its nearest higher neighbour among k, until it is on a peak."""
    up = filled(partial(step_up, heights, k, graph), len(graph), np.intp, team, WIDTH)
    peaks = filled(partial(climb, up), len(up), np.intp, team, WIDTH)
    return take(run_numbers(peaks == counting(len(peaks), team), team), peaks, team)


def step_up(const double[::1] heights, Py_ssize_t k, const int[:, ::1] graph, slice part,
            Py_ssize_t[::1] up):
    cdef Py_ssize_t i, j, other, start = part.start
    with nogil:
        for i in range(start, start + up.shape[0]):
            up[i - start] = i
            for j in range(k):
                other = graph[i, j]
                if heights[other] > heights[i] or (heights[other] == heights[i] and other < i):
                    up[i - start] = other
                    break


def climb(Py_ssize_t[::1] up, slice part, Py_ssize_t[::1] peaks):
    cdef Py_ssize_t i, start = part.start
    with nogil:
        for i in range(peaks.shape[0]):
            peaks[i] = find_root(&up[0], start + i)


def borders(labels, graph, radii, lengths, edge_radius, team):
    """The pairs of clusters that touch, some repeated, and for each the number of edges across, the
    sum of their reciprocal radii, which is a flow of density, and the shortest length: as it is,
    and in radii of its denser end."""
    return joined(in_slices(partial(borders_from, labels, graph, radii, lengths, edge_radius),
                            len(graph), team, WIDTH))


def borders_from(const Py_ssize_t[::1] labels, const int[:, ::1] graph, const double[::1] radii,
                 const double[:, ::1] lengths, double edge_radius, slice part):
    cdef Py_ssize_t start = part.start, stop = part.stop, k = graph.shape[1]
    cdef Py_ssize_t room = min(k * (stop - start), 2 * (stop - start) + RECENT) + k
    cdef Py_ssize_t[:, ::1] pairs = np.empty((room, 2), np.intp)
    cdef double[:, ::1] sums = np.empty((room, 4))
    # Rows come in tree order, so a pair's edges come together and a small cache merges most.
    cdef Py_ssize_t[::1] recent = np.zeros(RECENT, np.intp)
    cdef Py_ssize_t i, j, a, b, other, slot, at, count = 0
    with nogil:
        for i in range(start, stop):
            if count + k > pairs.shape[0]:
                with gil:
                    pairs, sums = np.concatenate([pairs, pairs]), np.concatenate([sums, sums])
            for j in range(k):
                other = graph[i, j]
                if labels[i] == labels[other]:
                    continue
                a, b = min(labels[i], labels[other]), max(labels[i], labels[other])
                slot = (61 * a + b) & (RECENT - 1)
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
    return np.array(pairs[:count]), np.array(sums[:count])


cdef inline Py_ssize_t n_labelled(Py_ssize_t label, const Py_ssize_t* labels, const int* rows,
                                  Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t j, count = 0
    for j in range(k):
        count += labels[rows[j]] == label
    return count


def voted(labels, graph, team):
    """The commonest label among each row's neighbours; its own on a tie."""
    return filled(partial(vote, labels, graph), len(graph), np.intp, team, WIDTH)


def vote(const Py_ssize_t[::1] labels, const int[:, ::1] graph, slice part,
         Py_ssize_t[::1] out):
    cdef Py_ssize_t i, j, votes, most, start = part.start, k = graph.shape[1]
    with nogil:
        for i in range(start, start + out.shape[0]):
            out[i - start], most = labels[i], n_labelled(labels[i], &labels[0], &graph[i, 0], k)
            for j in range(k if 2 * most < k else 0):
                votes = n_labelled(labels[graph[i, j]], &labels[0], &graph[i, 0], k)
                if votes > most:
                    out[i - start], most = labels[graph[i, j]], votes


def agreement(labels, graph, team):
    """The share of each row and its neighbours that have its label."""
    return filled(partial(agree, labels, graph), len(graph), np.float64, team, WIDTH)


def agree(const Py_ssize_t[::1] labels, const int[:, ::1] graph, slice part, double[::1] out):
    cdef Py_ssize_t i, start = part.start, k = graph.shape[1]
    with nogil:
        for i in range(start, start + out.shape[0]):
            out[i - start] = (1 + n_labelled(labels[i], &labels[0], &graph[i, 0], k)) / (k + 1.0)

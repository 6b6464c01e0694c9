"""Merges the centres that cost least to join."""

import numpy as np

from libc.math cimport INFINITY

from peakcore._base.heap cimport Heap, HeapEntry, heap_pop, heap_push
from peakcore._base.matrix cimport Buffer, MatrixView
from peakcore._base.team cimport Team
from peakcore._metrics.space cimport squared_error


cdef HeapEntry cheapest_join(const MatrixView* centers, const double* sizes,
                             Py_ssize_t a) noexcept nogil:
    """What Ward's criterion charges, and the partner. A centre that has gone has no size."""
    cdef const double* point = <const double*>centers.data + a * centers.d
    cdef HeapEntry best = HeapEntry(INFINITY, a)
    cdef Py_ssize_t b
    cdef double cost
    for b in range(centers.n):
        if b != a and sizes[b]:
            cost = squared_error(centers, b, point) / (1 / sizes[a] + 1 / sizes[b])
            if cost < best.key or best.item == a:
                best = HeapEntry(cost, b)
    return best


def merged(given_centers, given_sizes, Py_ssize_t k, Team team):
    """The k centres that are left."""
    cdef double[:, ::1] centers = given_centers.copy()
    cdef double[::1] sizes = given_sizes + 1e-300
    cdef MatrixView view = MatrixView(&centers[0, 0], centers.shape[0], centers.shape[1], False)
    cdef Buffer room = Buffer((view.n + 1) * sizeof(HeapEntry))
    cdef Heap queue = Heap(<HeapEntry*>room.data, 0)
    cdef HeapEntry join
    cdef Py_ssize_t a, j, left = view.n
    with nogil:
        for a in range(view.n):
            if not team.stopped():
                heap_push(&queue, cheapest_join(&view, &sizes[0], a).key, a)
        # A merge never makes another join cheaper than the cheaper of the two it replaces.
        while left > k and not team.stopped():
            a = heap_pop(&queue).item
            if not sizes[a]:
                continue
            join = cheapest_join(&view, &sizes[0], a)
            if not join.key > queue.entries[0].key:
                sizes[a] += sizes[join.item]
                for j in range(view.d):
                    centers[a, j] += (centers[join.item, j] - centers[a, j]) * (
                        sizes[join.item] / sizes[a])
                sizes[join.item], left = 0, left - 1
            heap_push(&queue, join.key, a)
    team.check()
    return np.asarray(centers)[np.asarray(sizes) > 0]

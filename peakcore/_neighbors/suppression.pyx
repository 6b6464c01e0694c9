"""Thins out points, so that those that stay are more than some reach apart."""

import numpy as np

from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Team
from peakcore._metrics.panels cimport Panels
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport Traversal
from peakcore._simd.dispatch cimport GRAIN


cdef class Suppression(Traversal):
    cdef Index index
    cdef Panels panels
    cdef Py_ssize_t[::1] takers  # of each row
    cdef Py_ssize_t row
    cdef double reach
    cdef Buffer scratch

    cdef bint prune(self, void* point, Py_ssize_t node) noexcept nogil:
        return self.index.lower_bound(<double*>point, <double*>point, node,
                                      <double*>self.scratch.data) > self.reach

    cdef void base_case(self, void* point, Py_ssize_t leaf) noexcept nogil:
        cdef double[GRAIN] found
        cdef Py_ssize_t i, row, start = self.index.tree.start[leaf]
        cdef Py_ssize_t count = self.index.tree.stop[leaf] - start
        self.panels.distances(<double*>point, 1, start, count, found, 0)
        for i in range(count):
            row = self.index.tree.order[start + i]
            if found[i] <= self.reach and self.takers[row] < 0:
                self.takers[row] = self.row


def suppressors(Index index, double reach, Team team):
    """For each row, the first that stays and is within this reduced distance of it."""
    cdef Suppression search = Suppression()
    search.index, search.first_leaf, search.reach = index, index.tree.first_leaf, reach
    search.panels, search.scratch = Panels(index.space, None, team), Buffer(index.scratch_bytes)
    search.takers = takers = np.full(index.n, -1, np.intp)
    with nogil:
        for search.row in range(index.n):
            if search.takers[search.row] < 0 and not team.stopped():
                search.traverse(<void*>index.source.row(search.row), 0)
    team.check()
    return takers

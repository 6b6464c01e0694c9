"""Places at which potentials are wanted, in leaves."""

import numpy as np

from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF


cdef class Sites:
    """These rows of a space in the order given, with no bounds on where a leaf lies."""

    def __init__(self, Space space, rows, Team team):
        self.space, self.n, self.d, self.ranks = space, len(rows), space.d, rows
        self.panels = Panels(space, rows, team)
        self.split_evenly()

    cdef split_evenly(self):
        self.n_leaves = 1 << (ceil_div(self.n, MAX_LEAF) - 1).bit_length()
        lines = np.arange(self.n_leaves + 1) * ceil_div(self.n, F64_LINE) // self.n_leaves
        self.edges = np.minimum(lines * F64_LINE, self.n)

    cdef double gap(self, Py_ssize_t leaf, const double* point) noexcept nogil:
        return 0

    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        return self.panels.starting_at(self.edges[leaf])

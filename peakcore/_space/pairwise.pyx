"""Matrices of distances."""

import numpy as np

from libc.string cimport memcpy

from peakcore._base.rows cimport address, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, NOTHING, SQUARE_MATRIX, kernels
from peakcore._space.space cimport EXACT, Space

from peakcore._space.panels import pack

cdef enum:
    TALL = 16
    COLUMNS_A_BLOCK = 16 * MAX_LEAF


cdef class Filling(Job):
    cdef Space space
    cdef const double[:, ::1] X
    cdef const double[::1] panels
    cdef double* out
    cdef bint condensed
    cdef Py_ssize_t across

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double[TALL * MAX_LEAF] tile
        cdef Py_ssize_t n = self.space.n, top = index // self.across * TALL
        cdef Py_ssize_t i, row, left, skip, width, target, count = min(TALL, self.X.shape[0] - top)
        cdef Py_ssize_t start = index % self.across * COLUMNS_A_BLOCK
        for left from start <= left < min(start + COLUMNS_A_BLOCK, n) by MAX_LEAF:
            width = min(MAX_LEAF, n - left)
            if self.condensed and left + width <= top:
                continue
            kernels.distances(&self.space.measure, &self.X[top, 0], count,
                              &self.panels[left * self.X.shape[1]], round_up(width, F64_LINE), tile,
                              MAX_LEAF)
            for i in range(count):
                row = top + i
                skip = max(0, row + 1 - left) if self.condensed else 0
                target = row * (2 * n - row - 3) // 2 - 1 if self.condensed else row * n
                if skip < width:
                    memcpy(self.out + target + left + skip, tile + i * MAX_LEAF + skip,
                           (width - skip) * sizeof(double))


def pairwise(X, Space space, bint condensed, Team team):
    """From the encoded rows X to the space's. If `condensed`, those are the same rows."""
    cdef Filling job = Filling()
    out = np.empty([space.n * (space.n - 1) // 2] if condensed else [len(X), space.n])
    job.space, job.X, job.panels = space, X, pack(space.points, None, team)
    job.out, job.condensed = <double*>address(out), condensed
    job.across = ceil_div(space.n, COLUMNS_A_BLOCK)
    cost = out.size * (1 + space.pair_cost(EXACT))
    team.run(job, ceil_div(len(X), TALL) * job.across, cost)
    return out


def stored(Space space, Team team):
    """The same space, with every distance computed once and kept."""
    matrix = pairwise(space.points, space, False, team)
    numbers = np.arange(space.n, dtype=np.float64)[:, None]
    return Space(numbers, SQUARE_MATRIX, NOTHING, space.triangular, space.n, None, matrix)

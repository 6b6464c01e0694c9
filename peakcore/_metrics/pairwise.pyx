"""Matrices of distances."""

from dataclasses import replace

import numpy as np

from libc.string cimport memcpy

from peakcore._base.rows cimport Rows, address, ceil_div, round_up, rows_of
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, kernels
from peakcore._metrics.space cimport EXACT, Space

from peakcore._metrics.panels import pack
from peakcore._metrics.traits import SQUARE_MATRIX

cdef enum:
    TALL = 32
    COLUMNS_A_BLOCK = 16 * MAX_LEAF
    MIRRORED_FROM = 24  # columns; in fewer, measuring a pair again is faster than writing crosswise

cdef enum Form:
    WHOLE, CONDENSED, MIRRORED


cdef class Filling(Job):
    cdef Space space
    cdef Rows X
    cdef const double* panels
    cdef double* out
    cdef Form form
    cdef Py_ssize_t across, stride

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double* tile = <double*>scratch
        cdef Py_ssize_t n = self.space.n, d = self.X.d, top = index // self.across * TALL
        cdef Py_ssize_t i, j, row, left, skip, width, target, count = min(TALL, self.X.n - top)
        cdef Py_ssize_t first = index % self.across * COLUMNS_A_BLOCK
        cdef Py_ssize_t stop = min(first + COLUMNS_A_BLOCK, n)
        for left from (first if self.form == WHOLE else max(first, top)) <= left < stop by MAX_LEAF:
            width = min(MAX_LEAF, stop - left)
            kernels.distances(&self.space.measure, <const double*>self.X.data + top * d, count,
                              self.panels + left * d, round_up(width, F64_LINE), tile, MAX_LEAF)
            for i in range(count):
                row, skip, target = top + i, 0, (top + i) * self.stride
                if self.form == CONDENSED:
                    skip, target = max(0, row + 1 - left), row * (2 * n - row - 3) // 2 - 1
                if skip < width:
                    memcpy(self.out + target + left + skip, tile + i * MAX_LEAF + skip,
                           (width - skip) * sizeof(double))
            for j in range(max(0, top + TALL - left), width if self.form == MIRRORED else 0):
                for i in range(count):
                    self.out[(left + j) * self.stride + top + i] = tile[i * MAX_LEAF + j]


cdef fill(out, X, Space space, Form form, Team team):
    cdef Filling job = Filling()
    panels = pack(space.points, None, team)
    job.space, job.X, job.panels = space, rows_of(X), <const double*>address(panels)
    job.out, job.form, job.stride = <double*>address(out), form, out.shape[out.ndim - 1]
    job.across, job.scratch_bytes = ceil_div(space.n, COLUMNS_A_BLOCK), 8 * TALL * MAX_LEAF
    cost = job.X.n * space.n * (1 + space.pair_cost(EXACT)) / (1 if form == WHOLE else 2)
    team.run(job, ceil_div(job.X.n, TALL) * job.across, cost)
    return out


def pairwise(X, Space space, Team team):
    """From the encoded float64 rows X to the space's."""
    return fill(np.empty((len(X), space.n)), X, space, WHOLE, team)


def condensed_matrix(Space space, Team team):
    return fill(np.empty(space.n * (space.n - 1) // 2), space.points, space, CONDENSED, team)


def square_matrix(Space space, Py_ssize_t width, Team team):
    """Between the space's own rows, each padded with zeros to `width`."""
    out = np.empty((space.n, width))
    out[:, space.n:] = 0
    return fill(out, space.points, space, MIRRORED if space.X.d >= MIRRORED_FROM else WHOLE, team)


def stored(Space space, Team team):
    """The same space, with every distance computed once and kept."""
    matrix = square_matrix(space, space.n, team)
    numbers = np.arange(space.n, dtype=np.float64)[:, None]
    traits = replace(SQUARE_MATRIX, triangle=space.triangular)
    return Space(numbers, traits, matrix=matrix, matrix_rows=space.n)

"""Matrices of distances."""

from dataclasses import replace

import numpy as np

from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport EXACT, Space
from peakcore._simd.dispatch cimport MAX_LEAF

from peakcore._metrics.traits import SQUARE_MATRIX

cdef enum:
    TALL = 32
    COLUMNS_A_BLOCK = 16 * MAX_LEAF
    MIRRORED_FROM = 24  # columns; in fewer, measuring a pair again is faster than writing crosswise

# TALL rows from `top` against up to MAX_LEAF from `left`.
cdef struct Tile:
    const double* values
    Py_ssize_t top, height, left, width


cdef class Filling(Job):
    """A whole matrix, with `stride` values to a row."""
    cdef const double[:, ::1] points
    cdef Panels panels
    cdef double[::1] out
    cdef Py_ssize_t across, stride
    cdef bint upper_only

    cdef fill(self, out, points, Space space, Team team):
        self.points, self.panels = points, Panels(space, None, team)
        self.out, self.stride = out.reshape(-1), out.shape[out.ndim - 1]
        self.across = ceil_div(space.n, COLUMNS_A_BLOCK)
        self.scratch_bytes = TALL * MAX_LEAF * sizeof(double)
        cdef double n_pairs = len(points) * space.n / (2 if self.upper_only else 1)
        team.run(self, ceil_div(len(points), TALL) * self.across,
                 costs.stored_pairs(n_pairs, space.pair_cost(EXACT)))
        return out

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t left, width, top = index // self.across * TALL
        cdef Py_ssize_t height = min(TALL, self.points.shape[0] - top)
        cdef Py_ssize_t first = index % self.across * COLUMNS_A_BLOCK
        cdef Py_ssize_t stop = min(first + COLUMNS_A_BLOCK, self.panels.n)
        if self.upper_only:
            first = max(first, top)
        for left from first <= left < stop by MAX_LEAF:
            width = min(MAX_LEAF, stop - left)
            self.panels.distances(&self.points[top, 0], height, left, width, <double*>scratch,
                                  MAX_LEAF)
            self.write(Tile(<double*>scratch, top, height, left, width))

    cdef void write(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(tile.height):
            memcpy(&self.out[(tile.top + i) * self.stride + tile.left], tile.values + i * MAX_LEAF,
                   tile.width * sizeof(double))


cdef class MirroredFilling(Filling):
    cdef void write(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef double* row
        Filling.write(self, tile)
        for j in range(max(0, tile.top + TALL - tile.left), tile.width):
            row = &self.out[(tile.left + j) * self.stride + tile.top]
            for i in range(tile.height):
                row[i] = tile.values[i * MAX_LEAF + j]


cdef class CondensedFilling(Filling):
    cdef void write(self, Tile tile) noexcept nogil:
        cdef Py_ssize_t i, row, skip, start, n = self.panels.n
        for i in range(tile.height):
            row = tile.top + i
            skip, start = max(0, row + 1 - tile.left), row * (2 * n - row - 3) // 2 - 1
            if skip < tile.width:
                memcpy(&self.out[start + tile.left + skip], tile.values + i * MAX_LEAF + skip,
                       (tile.width - skip) * sizeof(double))


def pairwise(X, Space space, Team team):
    """From the encoded float64 rows X to the space's."""
    return Filling().fill(np.empty((len(X), space.n)), X, space, team)


def condensed_matrix(Space space, Team team):
    cdef Filling job = CondensedFilling()
    job.upper_only = True
    return job.fill(np.empty(space.n * (space.n - 1) // 2), space.points, space, team)


def square_matrix(Space space, Py_ssize_t width, Team team):
    """Between the space's own rows, each padded with zeros to `width`."""
    cdef Filling job = MirroredFilling() if space.d >= MIRRORED_FROM else Filling()
    job.upper_only = space.d >= MIRRORED_FROM
    out = np.empty((space.n, width))
    out[:, space.n:] = 0
    return job.fill(out, space.points, space, team)


def stored(Space space, Team team):
    """The same space, with every distance computed once and kept."""
    matrix = square_matrix(space, space.n, team)
    numbers = np.arange(space.n, dtype=np.float64)[:, None]
    traits = replace(SQUARE_MATRIX, triangle=space.triangle)
    return Space(numbers, traits, matrix=matrix, matrix_rows=space.n)

"""Matrices of distances."""

from dataclasses import replace

import numpy as np

from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport EXACT, Space
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF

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


cdef class Pairing(Job):
    cdef Space space
    cdef const Py_ssize_t[:, ::1] pairs
    cdef double[::1] out

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        """Pairs that follow each other and share their first row are measured together."""
        cdef Py_ssize_t[F64_LINE] others
        cdef double[F64_LINE] found
        cdef Py_ssize_t count, first = index * MAX_LEAF
        cdef Py_ssize_t stop = min(first + MAX_LEAF, self.pairs.shape[0])
        while first < stop:
            count = 0
            while (count < min(F64_LINE, stop - first)
                   and self.pairs[first + count, 0] == self.pairs[first, 0]):
                others[count], count = self.pairs[first + count, 1], count + 1
            self.space.pack(others, 0, count, F64_LINE, <double*>scratch)
            self.space.distances(self.space.row(self.pairs[first, 0]), 1, <double*>scratch,
                                 F64_LINE, found, 0)
            memcpy(&self.out[first], found, count * sizeof(double))
            first += count


def paired(Space space, pairs, Team team):
    """The distance between the two rows of each pair."""
    cdef Pairing job = Pairing()
    job.space, job.pairs, job.scratch_bytes = space, pairs, F64_LINE * space.d * sizeof(double)
    job.out = out = np.empty(len(pairs))
    team.run(job, ceil_div(len(pairs), MAX_LEAF), costs.copy_rows(F64_LINE * len(pairs), space.d))
    return out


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

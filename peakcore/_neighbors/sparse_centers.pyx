"""The nearest centres of sparse rows, by the distances of `overlaps.pxd`."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.sparse cimport SparseRows, SparseView, merged_square, square_of
from peakcore._base.team cimport Job, Team
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport F64_LINE, SQUARES, CenterColumns, kernels
from peakcore._simd.overlaps cimport cancels

cdef enum:
    STEP = 128
    # A column in which one of so many centres has an entry is held as a whole line.
    FILLED = 8


cdef class SparseCenters(Job):
    cdef SparseRows centers, by_column, rows
    cdef CenterColumns columns
    cdef const double[::1] norms, row_norms
    cdef Buffer lines
    cdef int[::1] line_of
    cdef Py_ssize_t[::1] labels
    cdef double[::1] squares
    cdef double[:, ::1] matrix
    cdef double margin, largest_norm

    def __init__(self, SparseRows centers, norms=None):
        cdef Py_ssize_t width = round_up(centers.n, F64_LINE)
        self.centers, norms = centers, centers.norms() if norms is None else norms
        self.norms = padded = np.empty(width)
        padded[:centers.n], padded[centers.n:] = norms, INFINITY
        self.largest_norm, self.margin = norms.max(), 2.0 ** -51 * (centers.d + 8)
        if width * min(centers.d, centers.size) <= 2 * FILLED * centers.size:
            self.fill_lines(width)
        else:
            self.list_columns(width)
        self.columns.lines, self.columns.norms = <double*>self.lines.data, &self.norms[0]
        self.columns.line_of = &self.line_of[0]
        self.columns.width, self.scratch_bytes = width, width * sizeof(double)

    cdef double* blank_lines(self, Py_ssize_t n_values) except NULL:
        self.lines = Buffer(n_values * sizeof(double))
        return <double*>memset(self.lines.data, 0, n_values * sizeof(double))

    cdef fill_lines(self, Py_ssize_t width):
        """The columns that no centre has share line 0."""
        cdef Py_ssize_t center, at, count = 1
        cdef SparseView rows = self.centers.view
        self.line_of = np.zeros(self.centers.d, np.intc)
        cdef int* line_of = &self.line_of[0]
        for at in range(self.centers.size):
            line_of[rows.columns[at]] = 1
        for at in range(self.centers.d):
            line_of[at], count = line_of[at] * count, count + line_of[at]
        lines = self.blank_lines(count * width)
        with nogil:
            for center in range(self.centers.n):
                for at in range(rows.starts[center], rows.stops[center]):
                    lines[line_of[rows.columns[at]] * width + center] = rows.values[at]

    cdef list_columns(self, Py_ssize_t width):
        cdef Py_ssize_t column, at, count = 0
        self.by_column, self.line_of = self.centers.transposed(), np.empty(self.centers.d, np.intc)
        n_lines = np.count_nonzero(self.by_column.counts() >= width // FILLED)
        lines, lists = self.blank_lines(n_lines * width), self.by_column.view
        with nogil:
            for column in range(self.centers.d):
                self.line_of[column] = -1
                if lists.stops[column] - lists.starts[column] >= width // FILLED:
                    for at in range(lists.starts[column], lists.stops[column]):
                        lines[count * width + lists.columns[at]] = lists.values[at]
                    self.line_of[column], count = count, count + 1
        self.columns.lists, self.columns.has_lists = lists, True

    def nearest(self, SparseRows rows, row_norms, Team team, squares=None):
        """Each row's first nearest centre. The squared distances to them go to `squares`. Without
        norms, the rows' own are taken."""
        self.squares, self.matrix = squares, None
        self.labels = labels = np.empty(rows.n, np.intp)
        self.run(rows, row_norms, team)
        return labels

    def all_squares(self, SparseRows rows, row_norms, Team team):
        self.matrix = matrix = np.empty((rows.n, self.centers.n))
        self.run(rows, row_norms, team)
        return matrix

    cdef run(self, SparseRows rows, row_norms, Team team):
        self.rows, self.row_norms, self.columns.last_entry = rows, row_norms, rows.size - 1
        team.run(self, ceil_div(rows.n, STEP),
                 costs.sparse_centers(rows.n + rows.size, self.centers.n))

    cdef void write_line(self, Py_ssize_t row, double norm, double* found,
                         double least) noexcept nogil:
        cdef Py_ssize_t j
        if cancels(norm + self.largest_norm, norm + self.largest_norm - least):
            for j in range(self.centers.n):
                if cancels(norm + self.norms[j], norm + self.norms[j] - found[j]):
                    found[j] = merged_square(&self.rows.view, row, &self.centers.view, j)
        memcpy(&self.matrix[row, 0], found, self.centers.n * sizeof(double))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef double* found = <double*>scratch
        cdef double least, limit, norm
        cdef Py_ssize_t row, j
        for row in range(index * STEP, min((index + 1) * STEP, self.rows.n)):
            norm = (square_of(&self.rows.view, row) if self.row_norms is None
                    else self.row_norms[row])
            least = kernels.center_squares(&self.columns, &self.rows.view, row, norm, found)
            if self.matrix is not None:
                self.write_line(row, norm, found, least)
                continue
            if cancels(norm + self.largest_norm, norm + self.largest_norm - least):
                limit, least = least + self.margin * (norm + self.largest_norm), INFINITY
                for j in range(self.centers.n):
                    if found[j] <= limit and cancels(norm + self.norms[j],
                                                     norm + self.norms[j] - found[j]):
                        found[j] = merged_square(&self.rows.view, row, &self.centers.view, j)
                    least = min(least, found[j])
            self.labels[row] = kernels.first_within(found, self.columns.width, least)
            if self.squares is not None:
                self.squares[row] = least


def nearest_sparse(X, Y, scale, Team team, squares=None):
    """As `nearest_labels`, where either side is sparse."""
    X, Y = SparseRows.of(X), SparseRows.of(Y)
    if scale is not None:
        X, Y = X.scaled(scale), Y.scaled(scale)
    return SparseCenters(Y).nearest(X, None, team, squares)


def suits_columns(Space space, Py_ssize_t n_points):
    """Whether the space's rows can be laid out as centres, and so many points pay for that."""
    cdef bint can = (space.source is not None and space.measure.term == SQUARES
                     and space.measure.offsets == NULL)
    return can and costs.prefers("postings", n_points * space.n * space.column_cost
                                 > 3 * space.measure.d + 2e4)


cdef tuple rows_at(Space space, points):
    """And their distances from zero."""
    numbers = points[:, 0].astype(np.intp)
    rows = space.source.rows.take(space.source.listed[numbers])
    return rows, np.asarray(space.source.totals)[numbers]


def pairwise_by_columns(points, Space space, Team team):
    """As `pairwise`. A row of zeros is not at 0 from itself under cosine."""
    found = SparseCenters(*rows_at(space, space.points)).all_squares(*rows_at(space, points), team)
    return space.to_distances(found, team)


def nearest_by_columns(points, Space space, Team team):
    """As `nearest_in`, with the same exception."""
    squares, centers = np.empty(len(points)), SparseCenters(*rows_at(space, space.points))
    return centers.nearest(*rows_at(space, points), team, squares), space.to_distances(squares)

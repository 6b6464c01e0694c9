"""The screen of centres in integers, and the choice of a precision."""

import numpy as np

from libc.math cimport INFINITY, sqrt

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, lowest_bit, prefetch_row, round_up
from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport (
    CodedRows, code_hits, codes_in, encode_row, least, length_above, lower_length,
    square_limit, two_least_codes, upper_slack,
)
from peakcore._metrics.space cimport ordered_square, squared_error
from peakcore._neighbors.centers cimport (
    MOST_ROWS, Assignment, CenterScreen, RowBounds, rounded_down,
)
from peakcore._simd.dispatch cimport GRAIN, kernels

from peakcore._metrics.codes import MOST_COLUMNS, Trial

# Sums in two orders differ by less than this share.
cdef double CLOSE = 1e-10


def integers_pay(Py_ssize_t n, Py_ssize_t k, Py_ssize_t d, bint for_one_pass=False):
    """Rounding a row costs as much as dozens of centres do, and the trial as much as many rows.
    Without VNNI each centre saves far less."""
    many = k > (256 if for_one_pass and not kernels.vnni else 48)
    return d <= MOST_COLUMNS and costs.prefers(
        "integers", kernels.fast_bytes and d >= 32 and many and n >= 2000 and n * k * d > 1e8)


cdef class CodedCenters(CenterScreen):
    """For the rows X. The width is 16, 32 or a multiple of 64, and a close call measures only
    the centres that may win."""
    cdef CodedRows coded, kept
    cdef const double[:, ::1] centers
    cdef float[::1] row

    def __init__(self, X, centers, members, Py_ssize_t width, Team team):
        trial = Trial(X, centers, len(centers), 1, team)
        CenterScreen.__init__(self, trial.centring, members, width)
        self.centers, self.slack, self.stretch = centers, upper_slack(), 1 + upper_slack()
        self.coded = CodedRows(self.centring, self.n_groups * width, trial.bytes_pay, True)
        self.coded.fill(centers, members, team)
        self.row = np.empty(self.coded.scratch_bytes // 4, np.float32)
        self.refresh()
        cdef Py_ssize_t depth = self.coded.codes.depth
        self.block_size = min(MOST_ROWS, round_up(ceil_div(1 << 18, depth + self.n_groups), GRAIN))
        self.scratch_bytes = (self.spare_bytes + self.coded.scratch_bytes
                              + 4 * self.block_size * (depth + 4))

    def keep_rows(self, X, Team team):
        """Encode them once, for many passes."""
        self.kept = self.coded.counterpart(len(X)).fill(X, None, team)
        # At a power of two, one row's bounds would all compete for one set of the cache.
        self.block_size, self.scratch_bytes = MOST_ROWS - GRAIN, self.spare_bytes
        return self

    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil:
        cdef MatrixView one = MatrixView(point, 1, self.d, False)
        encode_row(&self.centring.screen, &one, 0, &self.coded.codes, self.slots[center],
                   &self.row[0])

    cdef void refresh(self) noexcept nogil:
        cdef Py_ssize_t group
        for group in range(self.n_groups):
            self.group_errors[group] = self.coded.largest_error(group * self.width, self.width)

    cdef void screen(self, const MatrixView* X, Assignment* batch, char* scratch) noexcept nogil:
        """A row's code is at its place in the block."""
        cdef Py_ssize_t start = batch.bounds.start
        cdef int i
        if self.kept is not None:
            batch.codes = self.kept.starting_at(start)
        else:
            batch.codes = codes_in(scratch, self.block_size, self.d, self.coded.codes.bytes, False)
            for i in range(batch.count):
                encode_row(&self.centring.screen, X, start + batch.rows[i], &batch.codes,
                           batch.rows[i], batch.codes.words + self.block_size * batch.codes.depth)
        for i in range(batch.count):
            batch.norms[i] = batch.codes.norms[batch.rows[i]]
            batch.errors[i] = batch.codes.errors[batch.rows[i]]

    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil:
        cdef int[MOST_ROWS] rows
        cdef int j
        for j in range(count):
            rows[j] = batch.rows[batch.listed[first + j]]
        two_least_codes(&batch.codes, rows, count, &self.coded.codes, group * self.width,
                        self.width, batch.found + first)

    cdef void settle(self, const MatrixView* X, Assignment* batch, int i,
                     double* scratch) noexcept nogil:
        cdef const RowBounds* bounds = batch.bounds
        cdef float* lower = bounds.lower + batch.rows[i]
        cdef float[GRAIN] squares
        cdef unsigned long long hits
        cdef float errors, limit, rest, upper = bounds.upper[batch.rows[i]]
        cdef double square, best = INFINITY
        cdef Py_ssize_t group, first, j, slot, at, leader = -1, row = bounds.start + batch.rows[i]
        cdef int step = min(self.width, GRAIN)
        prefetch_row(X, row)
        for group in range(self.n_groups):
            if lower[group * bounds.size] > upper:
                continue
            errors, rest = batch.errors[i] + self.group_errors[group], INFINITY
            lower[group * bounds.size], limit = INFINITY, square_limit(upper, errors)
            for first from group * self.width <= first < (group + 1) * self.width by step:
                code_hits(&batch.codes, batch.rows + i, 1, &self.coded.codes, first, step, &limit,
                          NULL, squares, &hits)
                while hits:
                    j, hits = lowest_bit(hits), hits & (hits - 1)
                    slot, squares[j] = first + j, INFINITY
                    square = squared_error(X, row, &self.centers[self.members[slot], 0])
                    if leader < 0 or self.beats(X, row, slot, square, leader, best):
                        slot, square, leader, best = leader, best, slot, square
                    if slot >= 0:
                        at = slot // self.width * bounds.size
                        lower[at] = min(lower[at], rounded_down(sqrt(square) / self.unit))
                rest = min(rest, least(squares, step))
            lower[group * bounds.size] = min(lower[group * bounds.size], lower_length(rest, errors))
        bounds.labels[batch.rows[i]] = self.members[max(leader, 0)]
        bounds.upper[batch.rows[i]] = length_above(best, self.unit)

    cdef inline bint beats(self, const MatrixView* X, Py_ssize_t row, Py_ssize_t slot,
                           double square, Py_ssize_t leader, double best) noexcept nogil:
        if abs(square - best) > CLOSE * best:
            return square < best
        square = ordered_square(X, row, &self.centers[self.members[slot], 0])
        best = ordered_square(X, row, &self.centers[self.members[leader], 0])
        return square < best or (square == best and self.members[slot] < self.members[leader])

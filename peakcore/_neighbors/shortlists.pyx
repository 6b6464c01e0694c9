"""Nearest neighbours from integer codes. Each query lists the targets that may be among its k
nearest, and only those that are left at the end are measured exactly."""

from typing import NamedTuple

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport sqrt

from peakcore._base.matrix cimport copy_row, lowest_bit, prefetch, prefetch_row, round_up
from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport (
    CodedRows, code_hits, length_above, lower_length, square_limit, upper_length,
)
from peakcore._simd.dispatch cimport F64_LINE, GRAIN

cdef enum:
    MEASURED = 2 * F64_LINE  # candidates at a time


# Places: each holds a row of a reduced space, or -1 for none, and has a name.
Side = NamedTuple("Side", [("space", object), ("rows", object), ("names", object)])


cdef class Shortlists:
    """A query never pairs with its own name.

    A list starts with its k least upper bounds, in order, and the last of them is the limit."""

    def __init__(self, queries, targets, Py_ssize_t k, double within, trial, Team team):
        self.queries, self.query_rows, self.query_names = queries
        self.targets, self.target_rows, self.target_names = targets
        cdef Py_ssize_t n = len(queries.rows)
        self.rows = CodedRows(trial.centring, n, trial.bytes_pay, False)
        self.rows.fill(queries.space.points, queries.rows, team)
        self.panels = self.rows.counterpart(len(targets.rows))
        self.panels.fill(targets.space.points, targets.rows, team)
        self.found_names = self.names = np.full((n, k), INT_MAX, np.intc)
        self.found_distances = self.distances = np.full((n, k), within)
        self.counts, self.limits = np.zeros(n, np.intc), np.zeros(round_up(n, GRAIN), np.float32)
        self.limits[:n] = length_above(within, self.rows.centring.unit)
        self.k, self.room = k, 3 * k + 16
        self.scratch_bytes = round_up((MEASURED + 1) * self.targets.d * sizeof(double), 64)

    def take_chances(self):
        """Rounding moves a row in no particular direction, so a distance by about 1 / √d of the
        errors. Count on it to be within a few times that."""
        for coded in (self.rows, self.panels):
            coded.narrow(min(1, 2 / sqrt(self.targets.d)))

    cdef void meet(self, Desk* desk, const int* queries, int count, Py_ssize_t first, int width,
                   bint mutual) noexcept nogil:
        cdef float[GRAIN] limits, target_limits
        cdef const float* errors = self.rows.codes.errors
        cdef const float* target_errors = self.panels.codes.errors + first
        cdef float square, both, lower, upper, error = self.panels.largest_error(first, width)
        cdef unsigned long long bits
        cdef int i, j, query
        for i in range(count):
            limits[i] = square_limit(self.limits[queries[i]], errors[queries[i]] + error)
        if mutual:
            error = self.rows.largest_error(queries[0], count)
            for j in range(width):
                target_limits[j] = square_limit(self.limits[first + j], target_errors[j] + error)
        code_hits(&self.rows.codes, queries, count, &self.panels.codes, first, width, limits,
                  &target_limits[0] if mutual else NULL, desk.squares, desk.hits)
        for i in range(count):
            bits, query = desk.hits[i], queries[i]
            while bits:
                j, bits = lowest_bit(bits), bits & (bits - 1)
                square, both = desk.squares[i * GRAIN + j], errors[query] + target_errors[j]
                lower = lower_length(square, both)
                upper = upper_length(square, self.rows.codes.norms[query], both)
                if lower <= self.limits[query]:
                    self.offer(desk, query, Candidate(lower, upper, first + j))
                if mutual and lower <= self.limits[first + j]:
                    self.offer(desk, first + j, Candidate(lower, upper, query))

    cdef inline void offer(self, Desk* desk, int query, Candidate candidate) noexcept nogil:
        """Offers wait a little, while their lists are fetched from memory."""
        cdef const Candidate* listed = desk.lists + (query - desk.first) * self.room
        prefetch(listed + self.k - 1)
        prefetch(listed + self.k // 2)
        prefetch(listed + self.k // 4)
        prefetch(listed + self.counts[query])
        desk.pending[desk.n_pending] = Pending(query, candidate)
        desk.n_pending += 1
        if desk.n_pending == MOST_PENDING:
            self.flush(desk)

    cdef void flush(self, Desk* desk) noexcept nogil:
        cdef int i
        for i in range(desk.n_pending):
            self.enlist(desk, desk.pending[i].query, desk.pending[i].candidate)
        desk.n_pending = 0

    cdef inline void enlist(self, Desk* desk, int query, Candidate candidate) noexcept nogil:
        cdef Candidate* listed = desk.lists + (query - desk.first) * self.room
        cdef int j, k = self.k, count = self.counts[query]
        if (candidate.lower > self.limits[query]
                or self.target_names[candidate.target] == self.query_names[query]):
            return
        if count == self.room:
            count = self.drop_beaten(listed, query)
            if count > self.room - F64_LINE:
                self.resolve(desk, query)
                count = 0
        self.counts[query], j = count + 1, min(count, k - 1)
        if count >= k and candidate.upper >= listed[j].upper:
            listed[count] = candidate
            return
        listed[count] = listed[j]
        while j and listed[j - 1].upper > candidate.upper:
            listed[j], j = listed[j - 1], j - 1
        listed[j] = candidate
        if count >= k - 1:
            self.limits[query] = min(self.limits[query], listed[k - 1].upper)

    cdef inline int drop_beaten(self, Candidate* listed, Py_ssize_t query) noexcept nogil:
        cdef int j, count = min(self.counts[query], self.k)
        for j in range(self.k, self.counts[query]):
            listed[count] = listed[j]
            count += listed[j].lower <= self.limits[query]
        self.counts[query] = count
        return count

    cdef void resolve(self, Desk* desk, Py_ssize_t query) noexcept nogil:
        """The likeliest come first, and their exact distances rule out some of the others."""
        cdef Candidate* listed = desk.lists + (query - desk.first) * self.room
        cdef Py_ssize_t[MEASURED] rows
        cdef int[MEASURED] names
        cdef double[MEASURED] squares
        cdef double* panels = <double*>desk.scratch
        cdef double* point = panels + MEASURED * self.targets.d
        cdef double* distances = &self.found_distances[query, 0]
        cdef int j, size, at = 0
        copy_row(&self.queries.X, self.query_rows[query], point)
        while at < self.counts[query]:
            size = 0
            while size < MEASURED and at < self.counts[query]:
                if listed[at].lower <= self.limits[query]:
                    rows[size] = self.target_rows[listed[at].target]
                    names[size] = self.target_names[listed[at].target]
                    prefetch_row(&self.targets.X, rows[size])
                    size += 1
                at += 1
            if not size:
                break
            self.targets.pack(rows, 0, size, round_up(size, F64_LINE), panels)
            self.targets.distances(point, 1, panels, round_up(size, F64_LINE), squares, 0)
            for j in range(size):
                insert(distances, &self.found_names[query, 0], self.k, squares[j], names[j])
            self.limits[query] = min(self.limits[query],
                                     length_above(distances[self.k - 1], self.rows.centring.unit))
        self.counts[query] = 0

"""Nearest centres: the screen shortlists, and direct differences settle close calls."""

import numpy as np

from libc.math cimport INFINITY, sqrt, sqrtf
from libc.string cimport memset

from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div, copy_row, round_up
from peakcore._metrics.codes cimport Centring, lower_length
from peakcore._metrics.panels cimport pack_row
from peakcore._metrics.screening cimport (
    is_wild, screen_panels, screen_rows, slack_of, stretch_of, tiny, upper_square,
)
from peakcore._metrics.space cimport squared_distances
from peakcore._simd.dispatch cimport GRAIN, kernels


cdef class CenterScreen:
    """Centres in groups of `width`, taken in the order of `members`."""

    def __init__(self, Centring centring, members, Py_ssize_t width):
        self.centring, self.unit = centring, centring.unit
        self.k, self.d = len(members), centring.screen.d
        self.width, self.n_groups = width, ceil_div(self.k, width)
        self.members, self.slots = members, members.argsort()
        self.group_errors = np.zeros(self.n_groups, np.float32)
        self.spare_bytes = round_up(8 * (self.d + width + 2 * self.n_groups + 2), 64)

    cdef void assign(self, const MatrixView* X, const RowBounds* bounds, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil:
        cdef Assignment batch
        cdef Lead* lead
        cdef int i, row
        batch.bounds, batch.rows, batch.count = bounds, rows, count
        self.screen(X, &batch, scratch + self.spare_bytes)
        self.search_own_groups(&batch, fresh, <int*>scratch)
        if self.n_groups > 1:
            self.search_other_groups(&batch, fresh)
        for i in range(count):
            row, lead = rows[i], &batch.leads[i]
            if is_wild(lead.square, batch.norms[i]):
                bounds.upper[row] = INFINITY
            if lead.others > bounds.upper[row]:
                bounds.labels[row] = self.members[lead.slot]
            else:
                bounds.lower[lead.group * bounds.size + row] = 0
                self.settle(X, &batch, i, <double*>scratch)

    cdef void search_own_groups(self, Assignment* batch, bint fresh, int* ends) noexcept nogil:
        """A row's own group gives the tight upper bound that rules out the others. Fresh rows all
        start in the first."""
        cdef RowBounds bounds = batch.bounds[0]
        cdef const float* group_errors = &self.group_errors[0]
        cdef float square, others, norm, errors, slack = self.slack, stretch = self.stretch
        cdef int i, j, group, row, width = self.width
        if fresh or self.n_groups == 1:
            for i in range(batch.count):
                batch.groups[i], batch.listed[i] = 0, i
            self.two_least(batch, 0, 0, batch.count)
        else:
            for i in range(batch.count):
                batch.groups[i] = <int>self.slots[bounds.labels[batch.rows[i]]] // width
            sort_by_group(batch.groups, batch.count, self.n_groups, batch.listed, ends)
            for group in range(self.n_groups):
                j = ends[group - 1] if group else 0
                self.two_least(batch, group, j, ends[group] - j)
        for j in range(batch.count):
            i = batch.listed[j]
            group, row, norm = batch.groups[i], batch.rows[i], batch.norms[i]
            square, errors = batch.found[j].first + norm, batch.errors[i] + group_errors[group]
            others = lower_length(batch.found[j].second + norm, errors)
            batch.leads[i] = Lead(square, others, group * width + batch.found[j].index, group)
            bounds.upper[row] = sqrtf(upper_square(square, norm, slack, stretch)) + errors
            bounds.lower[group * bounds.size + row] = others

    cdef void search_other_groups(self, Assignment* batch, bint fresh) noexcept nogil:
        """Each group, for the rows whose lower bound on it is not above their upper one."""
        cdef RowBounds bounds = batch.bounds[0]
        cdef int[MOST_ROWS] places
        cdef const float* group_errors = &self.group_errors[0]
        cdef float square, norm, errors, beaten, slack = self.slack, stretch = self.stretch
        cdef float* lower
        cdef Lead* lead
        cdef int i, j, group, row, n_listed = batch.count, width = self.width
        for i in range(batch.count):
            places[batch.rows[i]] = i
        for group in range(fresh, self.n_groups):
            lower = bounds.lower + group * bounds.size
            if not fresh:
                n_listed = 0
                for j in range(kernels.overlaps(lower, bounds.upper, bounds.size, batch.listed)):
                    i = batch.listed[n_listed] = places[batch.listed[j]]
                    n_listed += batch.groups[i] != group
            self.two_least(batch, group, 0, n_listed)
            for j in range(n_listed):
                i = batch.listed[j]
                lead, row, norm = &batch.leads[i], batch.rows[i], batch.norms[i]
                square, errors = batch.found[j].first + norm, batch.errors[i] + group_errors[group]
                if square < lead.square:
                    beaten = min(
                        lower_length(lead.square, batch.errors[i] + group_errors[lead.group]),
                        bounds.lower[lead.group * bounds.size + row])
                    bounds.lower[lead.group * bounds.size + row] = beaten
                    lower[row] = lower_length(batch.found[j].second + norm, errors)
                    lead[0] = Lead(square, min(lead.others, beaten, lower[row]),
                                   group * width + batch.found[j].index, group)
                    bounds.upper[row] = sqrtf(upper_square(square, norm, slack, stretch)) + errors
                else:
                    lower[row] = lower_length(square, errors)
                    lead.others = min(lead.others, lower[row])

    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil:
        pass

    cdef void refresh(self) noexcept nogil:
        pass

    cdef void screen(self, const MatrixView* X, Assignment* batch, char* scratch) noexcept nogil:
        pass

    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil:
        pass

    cdef void settle(self, const MatrixView* X, Assignment* batch, int i,
                     double* scratch) noexcept nogil:
        pass


cdef class FloatCenters(CenterScreen):
    """In float32. 16 divides the width, and a close call measures whole groups."""
    cdef const double[::1] scale
    cdef Buffer buffer
    cdef double* panels
    cdef float* screened
    cdef float* norms

    def __init__(self, centers, scale, members, Py_ssize_t width):
        CenterScreen.__init__(self, Centring(centers, scale), members, width)
        cdef const double[:, ::1] points = centers
        cdef Py_ssize_t slot, d = self.d, padded = self.n_groups * width
        self.scale = scale
        self.slack, self.stretch = slack_of(d), stretch_of(d)
        self.buffer = Buffer(padded * (d * sizeof(double) + (d + 1) * sizeof(float)))
        self.panels = <double*>self.buffer.data
        self.screened = <float*>(self.panels + padded * d)
        self.norms = self.screened + padded * d
        for slot in range(padded):
            pack_row(self.panels, slot, d, &points[self.members[min(slot, self.k - 1)], 0])
        self.refresh()
        self.block_size = min(MOST_ROWS, round_up(ceil_div(1 << 18, d + self.n_groups), GRAIN))
        self.scratch_bytes = self.spare_bytes + 4 * self.block_size * d

    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil:
        pack_row(self.panels, self.slots[center], self.d, point)

    cdef void refresh(self) noexcept nogil:
        cdef Py_ssize_t slot, padded = self.n_groups * self.width
        screen_panels(&self.centring.screen, self.panels, padded, self.screened, self.norms)
        for slot in range(self.k, padded):
            self.norms[slot] = INFINITY

    cdef void screen(self, const MatrixView* X, Assignment* batch, char* scratch) noexcept nogil:
        batch.z = <float*>scratch
        screen_rows(&self.centring.screen, X, batch.bounds.start, batch.rows, batch.count, batch.z,
                    batch.norms)
        memset(batch.errors, 0, batch.count * sizeof(float))

    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil:
        cdef Py_ssize_t start = group * self.width
        kernels.two_least(batch.z, batch.listed + first, count, self.d,
                          self.screened + start * self.d, self.norms + start, self.width,
                          batch.found + first)

    cdef void settle(self, const MatrixView* X, Assignment* batch, int i,
                     double* scratch) noexcept nogil:
        cdef const RowBounds* bounds = batch.bounds
        cdef int row = batch.rows[i]
        cdef const double* scale = NULL
        if self.scale is not None:
            scale = &self.scale[0]
        cdef double* squares = scratch + self.d
        cdef double best = INFINITY, runner_up = INFINITY, first, second
        cdef Py_ssize_t group, j, start, leader, label = self.k, best_group = 0
        copy_row(X, bounds.start + row, scratch)
        for group in range(self.n_groups):
            if bounds.lower[group * bounds.size + row] > bounds.upper[row]:
                continue
            start, first, second, leader = group * self.width, INFINITY, INFINITY, self.k
            squared_distances(scratch, 1, self.panels + start * self.d, self.width, self.d, scale,
                              squares, 0)
            for j in range(min(self.width, self.k - start)):
                second = min(second, max(first, squares[j]))
                if squares[j] < first or (squares[j] == first and self.members[start + j] < leader):
                    first, leader = squares[j], self.members[start + j]
            bounds.lower[group * bounds.size + row] = rounded_down(sqrt(first) / self.unit)
            if first < best or (first == best and leader < label):
                best, runner_up, label, best_group = first, second, leader, group
        bounds.labels[row] = label % self.k  # Only a row with a NaN finds none.
        bounds.upper[row] = sqrt(best) / self.unit * (1 + 1e-6) + tiny()
        bounds.lower[best_group * bounds.size + row] = rounded_down(sqrt(runner_up) / self.unit)


cdef void sort_by_group(const int* groups, int count, int n_groups, int* order,
                        int* ends) noexcept nogil:
    cdef int i
    for i in range(n_groups + 1):
        ends[i] = 0
    for i in range(count):
        ends[groups[i] + 1] += 1
    for i in range(n_groups):
        ends[i + 1] += ends[i]
    for i in range(count):
        order[ends[groups[i]]] = i
        ends[groups[i]] += 1

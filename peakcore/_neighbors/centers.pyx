"""Nearest centres: the screen shortlists, and direct differences settle close calls."""

import numpy as np

from libc.math cimport INFINITY, frexp, ldexp, sqrt, sqrtf

from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div, copy_row, round_up
from peakcore._metrics.panels cimport pack_row
from peakcore._metrics.screening cimport bounding_screen, margin, screen_panels, screen_rows, tiny
from peakcore._metrics.space cimport squared_distances
from peakcore._simd.dispatch cimport GRAIN, kernels

from peakcore._base.samples import thinned, typical_row

# A row with a larger norm may have been clipped, or be near a centre that was.
cdef float HUGE = 1e28


cdef class CenterScreen:
    """`centers` in groups of `width`, a multiple of 16, taken in the order of `members`."""

    def __init__(self, centers, scale, members, Py_ssize_t width):
        cdef const double[:, ::1] points = centers
        cdef Py_ssize_t slot, k = points.shape[0], d = points.shape[1]
        self.k, self.d, self.width, self.n_groups = k, d, width, ceil_div(k, width)
        self.members, self.slots, self.scale = members, members.argsort(), scale
        self.origin = origin = typical_row(centers)
        self.unit = typical_length((thinned(centers,
                                            31) - origin) * (1 if scale is None else scale))
        self.factors = (np.ones(d) if scale is None else scale) / self.unit
        self.screen = bounding_screen(&self.origin[0], &self.factors[0], d, True)
        self.slack, self.stretch = 7 * margin(d, True), 1 / (1 - 4 * margin(d, True))

        cdef Py_ssize_t padded = self.n_groups * width
        self.buffer = Buffer(padded * (d * sizeof(double) + (d + 1) * sizeof(float)))
        self.panels = <double*>self.buffer.data
        self.screened = <float*>(self.panels + padded * d)
        self.norms = self.screened + padded * d
        for slot in range(padded):
            pack_row(self.panels, slot, d, &points[self.members[min(slot, k - 1)], 0])
        self.refresh()
        self.block_size = min(MOST_ROWS, round_up(ceil_div(1 << 18, d + self.n_groups), GRAIN))
        self.scratch_bytes = 4 * self.block_size * d + 8 * (d + width + 2 * self.n_groups + 2)

    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil:
        pack_row(self.panels, self.slots[center], self.d, point)

    cdef void refresh(self) noexcept nogil:
        cdef Py_ssize_t slot, padded = self.n_groups * self.width
        screen_panels(&self.screen, self.panels, padded, self.screened, self.norms)
        for slot in range(self.k, padded):
            self.norms[slot] = INFINITY

    cdef void assign(self, const MatrixView* X, const RowBounds* bounds, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil:
        cdef Assignment batch
        cdef double* spare = <double*>(<float*>scratch + self.block_size * self.d)
        cdef Lead* lead
        cdef int i, row
        batch.bounds, batch.rows, batch.count, batch.z = bounds, rows, count, <float*>scratch
        screen_rows(&self.screen, X, bounds.start, rows, count, batch.z, batch.norms)
        self.search_own_groups(&batch, fresh, <int*>spare)
        if self.n_groups > 1:
            self.search_other_groups(&batch, fresh)
        for i in range(count):
            row, lead = rows[i], &batch.leads[i]
            if not max(lead.first, batch.norms[i]) < HUGE:
                bounds.upper[row] = INFINITY
            if lead.second > bounds.upper[row] * bounds.upper[row]:
                bounds.labels[row] = self.members[lead.slot]
            else:
                bounds.lower[lead.group * bounds.size + row] = 0
                self.settle(X, bounds, row, spare)

    cdef void search_own_groups(self, Assignment* batch, bint fresh, int* ends) noexcept nogil:
        """A row's own group gives the tight upper bound that rules out the others. Fresh rows all
        start in the first."""
        cdef RowBounds bounds = batch.bounds[0]
        cdef float first, second, norm, slack = self.slack, stretch = self.stretch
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
            first, second = batch.found[j].first + norm, batch.found[j].second + norm
            batch.leads[i] = Lead(first, second, group * width + batch.found[j].index, group)
            bounds.upper[row] = upper_length(first, norm, slack, stretch)
            bounds.lower[group * bounds.size + row] = lower_length(second)

    cdef void search_other_groups(self, Assignment* batch, bint fresh) noexcept nogil:
        """Each group, for the rows whose lower bound on it is not above their upper one."""
        cdef RowBounds bounds = batch.bounds[0]
        cdef int[MOST_ROWS] places
        cdef float first, second, norm, slack = self.slack, stretch = self.stretch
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
                first, second = batch.found[j].first + norm, batch.found[j].second + norm
                if first < lead.first:
                    bounds.lower[lead.group * bounds.size + row] = lower_length(lead.first)
                    lead[0] = Lead(first, min(second, lead.first),
                                   group * width + batch.found[j].index, group)
                    bounds.upper[row] = upper_length(first, norm, slack, stretch)
                    lower[row] = lower_length(second)
                else:
                    lead.second = min(lead.second, first)
                    lower[row] = lower_length(first)

    cdef void two_least(self, Assignment* batch, int group, int first, int count) noexcept nogil:
        """In one group, for `count` of the listed rows."""
        cdef Py_ssize_t start = group * self.width
        kernels.two_least(batch.z, batch.listed + first, count, self.d,
                          self.screened + start * self.d, self.norms + start, self.width,
                          batch.found + first)

    cdef void settle(self, const MatrixView* X, const RowBounds* bounds, int row,
                     double* scratch) noexcept nogil:
        """Measure every group that may hold the row's centre, in float64."""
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


cdef double typical_length(offsets) except -1:
    """A power of two, so that measuring in it rounds nothing."""
    cdef int exponent
    frexp(np.sort(np.abs(offsets).max(axis=1))[len(offsets) // 2], &exponent)
    return ldexp(1, max(exponent, -500))


cdef inline float lower_length(float bound) noexcept nogil:
    return sqrtf(max(bound, 0))


cdef inline float upper_length(float bound, float norm, float slack, float stretch) noexcept nogil:
    return sqrtf((bound + slack * norm + <float>(5 * tiny())) * stretch)


cdef inline float rounded_down(double length) noexcept nogil:
    return min(length * (1 - 1e-6), 1e37)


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

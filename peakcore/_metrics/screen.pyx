"""Nearest centres: float32 dot products shortlist, and direct differences settle close calls.

For a row z and a centre c, both centred, |z|² + |c|² - 2 z·c comes out within
γ (|z|² + |c|²) of the truth, where γ = (2d + 16) 2⁻²⁴. With both norms shrunk by γ it is a lower
bound L. As |c|² ≤ 2 |z|² + 2 |z - c|², the truth is at most (L + 6γ |z|²) / (1 - 4γ).
"""

import numpy as np

from libc.math cimport INFINITY, frexp, ldexp, sqrt, sqrtf

from peakcore._base.rows cimport Rows, address, ceil_div, copy_row, round_up
from peakcore._simd.dispatch cimport F32_LINE, F64_LINE, GRAIN, Least, kernels
from peakcore._metrics.panels cimport packed_at

from peakcore._base.rows import aligned

# Squared lengths outside this range are left to float64.
cdef float TINY = 1e-30, HUGE = 1e28

# The best centre so far for one row.
cdef struct Lead:
    float first, second
    int slot, group


cdef class Screen:
    """`centers` in groups of `width`, a multiple of 16, taken in the order of `members`."""

    def __init__(self, const double[:, ::1] centers, scale, members, Py_ssize_t width):
        cdef Py_ssize_t i, j, k = centers.shape[0], d = centers.shape[1]
        self.k, self.d, self.width, self.n_groups = k, d, width, ceil_div(k, width)
        self.members, self.slots = members, members.argsort()
        self.scale_array, self.scale = scale, <const double*>address(scale)
        self.margin = (2 * d + 16) * 2.0 ** -24
        # Medians, so that a wild centre costs the others no precision.
        few = np.array(centers[::ceil_div(k, 31)])
        few.sort(axis=0)
        self.origin = origin = few[len(few) // 2]
        spread = np.abs(few - origin) * (1 if scale is None else scale)
        cdef int exponent
        frexp(np.sort(spread.max(axis=1))[len(few) // 2], &exponent)
        self.unit = ldexp(1, max(exponent, -500))
        self.factors = (np.ones(d) if scale is None else scale) / self.unit

        cdef Py_ssize_t padded = self.n_groups * width
        self.panels, self.offsets = aligned(padded * d, np.float32), aligned(padded, np.float32)
        self.exact_panels = aligned(padded * d, np.float64)
        for i in range(k):
            self.place(i, &centers[i, 0])
        for i in range(k, padded):
            self.offsets[i] = INFINITY
            for j in range(d):
                self.panels[packed_at(i, d, F32_LINE) + j * F32_LINE] = 0
                self.exact_panels[packed_at(i, d, F64_LINE) + j * F64_LINE] = 0
        self.block_size = min(MOST_ROWS, round_up(ceil_div(1 << 18, d + self.n_groups), GRAIN))
        self.scratch_bytes = 4 * self.block_size * d + 8 * (d + width + 2 * self.n_groups + 2)

    cdef void place(self, Py_ssize_t center, const double* point) noexcept nogil:
        cdef Py_ssize_t j, slot = self.slots[center]
        cdef float* packed = &self.panels[packed_at(slot, self.d, F32_LINE)]
        cdef double* exact = &self.exact_panels[packed_at(slot, self.d, F64_LINE)]
        cdef double z, norm = 0
        for j in range(self.d):
            z = (point[j] - self.origin[j]) * self.factors[j]
            packed[j * F32_LINE], exact[j * F64_LINE] = -2 * z, point[j]
            norm += z * z
        self.offsets[slot] = norm * (1 - self.margin)
        if not norm < 100 * HUGE:  # Then it is over HUGE from every row that is screened.
            self.offsets[slot] = HUGE
            for j in range(self.d):
                packed[j * F32_LINE] = 0

    cdef void assign(self, const Rows* X, const Block* block, const int* rows, int count,
                     bint fresh, char* scratch) noexcept nogil:
        cdef float[MOST_ROWS] norms
        cdef int[MOST_ROWS] listed, places, own
        cdef Least[MOST_ROWS + 8] found
        cdef Lead[MOST_ROWS] leads
        cdef float* z = <float*>scratch
        cdef double* spare = <double*>(z + self.block_size * self.d)
        cdef int* ends = <int*>spare
        cdef float shrink = 1 - self.margin, widen = 1 / (1 - 4 * self.margin)
        cdef float slack = 6 * self.margin, first, second, base
        cdef float* upper = block.upper
        cdef float* lower
        cdef int i, j, g, row, n_listed, size = block.size
        cdef int n_groups = self.n_groups, width = self.width
        cdef Lead* lead
        kernels.narrow(X, block.start, rows, count, &self.origin[0], &self.factors[0], z, norms)
        for i in range(count):
            places[rows[i]], own[i], listed[i] = i, 0, i
            if not norms[i] < HUGE:
                norms[i] = HUGE
                for j in range(self.d):
                    z[i * self.d + j] = 0
        ends[0] = count
        if not fresh and n_groups > 1:
            for i in range(count):
                own[i] = <int>self.slots[block.labels[rows[i]]] // width
            sort_by_group(own, count, n_groups, listed, ends)

        # A row's own group comes first: it gives the tight upper bound that rules out the others.
        for g in range(1 if fresh else n_groups):
            j = ends[g - 1] if g else 0
            kernels.two_least(z, listed + j, ends[g] - j, self.d, &self.panels[g * width * self.d],
                              &self.offsets[g * width], width, found + j)
        for j in range(count):
            i = listed[j]
            g, base = own[i], shrink * norms[i] - TINY
            first, second = found[j].first + base, found[j].second + base
            leads[i] = Lead(first, second, g * width + found[j].index, g)
            upper[rows[i]] = sqrtf((first + slack * norms[i]) * widen + 2 * TINY)
            block.lower[g * size + rows[i]] = sqrtf(max(second, 0))

        for g in range(fresh, n_groups if n_groups > 1 else 0):
            lower, n_listed = block.lower + g * size, count
            if not fresh:
                n_listed = 0
                for j in range(kernels.overlaps(lower, upper, size, listed)):
                    i = listed[n_listed] = places[listed[j]]
                    n_listed += own[i] != g
            kernels.two_least(z, listed, n_listed, self.d, &self.panels[g * width * self.d],
                              &self.offsets[g * width], width, found)
            for j in range(n_listed):
                i = listed[j]
                lead, row, base = &leads[i], rows[i], shrink * norms[i] - TINY
                first, second = found[j].first + base, found[j].second + base
                if first < lead.first:
                    block.lower[lead.group * size + row] = sqrtf(max(lead.first, 0))
                    lead[0] = Lead(first, min(second, lead.first), g * width + found[j].index, g)
                    upper[row] = sqrtf((first + slack * norms[i]) * widen + 2 * TINY)
                    first = second
                lead.second = min(lead.second, first)
                lower[row] = sqrtf(max(first, 0))

        for i in range(count):
            row, lead = rows[i], &leads[i]
            if not max(lead.first, norms[i]) < HUGE / 2:
                upper[row] = INFINITY
            if lead.second > upper[row] * upper[row]:
                block.labels[row] = self.members[lead.slot]
            else:
                block.lower[lead.group * size + row] = 0
                self.settle(X, block, row, spare)

    cdef void settle(self, const Rows* X, const Block* block, int row,
                     double* scratch) noexcept nogil:
        """Measure every group that may hold the row's centre, in float64."""
        cdef double* squares = scratch + self.d
        cdef double best = INFINITY, runner_up = INFINITY, first, second
        cdef Py_ssize_t g, j, start, leader, label = self.k, best_group = 0
        copy_row(X, block.start + row, scratch)
        for g in range(self.n_groups):
            if block.lower[g * block.size + row] > block.upper[row]:
                continue
            start, first, second, leader = g * self.width, INFINITY, INFINITY, self.k
            kernels.squares(scratch, 1, &self.exact_panels[start * self.d], self.width, self.d,
                            self.scale, squares, 0)
            for j in range(min(self.width, self.k - start)):
                second = min(second, max(first, squares[j]))
                if squares[j] < first or (squares[j] == first and self.members[start + j] < leader):
                    first, leader = squares[j], self.members[start + j]
            block.lower[g * block.size + row] = below(sqrt(first) / self.unit)
            if first < best or (first == best and leader < label):
                best, runner_up, label, best_group = first, second, leader, g
        block.labels[row] = label % self.k  # Only a row with a NaN finds none.
        block.upper[row] = sqrt(best) / self.unit * (1 + 1e-6) + TINY
        block.lower[best_group * block.size + row] = below(sqrt(runner_up) / self.unit)


cdef inline float below(double length) noexcept nogil:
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

"""One fused pass of EM: each block's responsibilities become moments while they are in cache."""

import numpy as np

from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.space cimport Space, squared_distances
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, kernels

from peakcore._inputs.moments import rescaled
from peakcore._metrics.traits import SQUARED

cdef void* address(object array) except? NULL:
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start

cdef enum:
    STEP = 128
    MOST_PARTS = 32
    FEW_COLUMNS = 5

# A smaller responsibility cannot change a moment in float64.
cdef double NEGLIGIBLE = 1e-18


cdef class EMPasses(Job):
    """Passes over the rows X, standardised as (X[:, columns] - origin) * scale."""
    cdef Team team
    cdef readonly object points
    cdef Panels panels
    cdef const double* rows
    cdef const double* weights
    cdef object weights_array
    cdef Py_ssize_t n, d, width, n_parts
    # The pass under way. The last offset may be that of a noise component.
    cdef Py_ssize_t k
    cdef const double[:, ::1] means
    cdef const double[:, :, ::1] whiteners
    cdef const double[::1] offsets
    cdef const Py_ssize_t* labels
    cdef bint full_covariance
    cdef double[:, :, ::1] sums
    cdef double[::1] likelihoods
    cdef double* log_densities
    cdef double* shares
    cdef Py_ssize_t* winners

    def __init__(self, X, columns, origin, scale, weights, Team team):
        self.team, self.n, self.d = team, len(X), len(columns)
        self.weights, self.weights_array = <const double*>address(weights), weights
        self.width = round_up(self.d, F64_LINE)
        # Kernels may read a line past the last row.
        flat = np.zeros(self.n * self.d + F64_LINE)
        self.points = points = flat[:self.n * self.d].reshape(self.n, self.d)
        rescaled(X if self.d == X.shape[1] else X.take(columns, 1), origin, 0, scale, team, points)
        self.rows = <const double*>address(points)
        self.panels = Panels(Space(points, SQUARED), None, team)

    cdef perform(self, means, whiteners, offsets, bint full_covariance, bint summing):
        cdef Py_ssize_t k = len(means), size = 1 + self.width * (2 + (self.d - 1) * full_covariance)
        self.k, self.full_covariance = k, full_covariance
        self.whiteners, self.offsets = whiteners, offsets
        self.means = padded = np.zeros((k, self.width))
        padded[:, :self.d] = means
        self.n_parts = max(1, min(ceil_div(self.n, 4 * STEP), MOST_PARTS, (1 << 21) // (k * size)))
        self.sums = np.zeros((self.n_parts, k + 1, size)) if summing else None
        self.likelihoods = np.zeros(self.n_parts)
        self.scratch_bytes = STEP * (k + 2 + 2 * self.width) * sizeof(double)
        self.team.run(self, self.n_parts, costs.em_pass(self.n, k, self.d, full_covariance))
        self.labels = self.winners = NULL
        self.log_densities = self.shares = NULL

    def gather_moments(self, means, whiteners, offsets, bint full_covariance, labels=None):
        """The log-likelihood, and each component's weight and first and second moments about its
        mean. With `labels`, those give the responsibilities. The last weight is the noise's."""
        self.labels = <const Py_ssize_t*>address(labels)
        self.perform(means, whiteners, offsets, full_covariance, True)
        sums = np.asarray(self.sums).sum(axis=0)
        seconds = sums[:self.k, 1 + self.width:].reshape(self.k, -1, self.width)[:, :, :self.d]
        if full_covariance:
            seconds = np.tril(seconds) + np.tril(seconds, -1).transpose(0, 2, 1)
        return np.sum(self.likelihoods), sums[:, 0], sums[:self.k, 1:1 + self.d], seconds

    def evaluate(self, means, whiteners, offsets, winners=None, log_densities=None, shares=None):
        """The log-likelihood. Fills in whichever arrays are given."""
        self.winners = <Py_ssize_t*>address(winners)
        self.log_densities, self.shares = <double*>address(log_densities), <double*>address(shares)
        self.perform(means, whiteners, offsets, whiteners.shape[1] > 1, False)
        return np.sum(self.likelihoods)

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t b, i, start, count, padded, n_blocks = ceil_div(self.n, STEP)
        cdef double* shares = <double*>scratch
        cdef double* spare = shares + (self.k + 2) * STEP
        for b in range(part * n_blocks // self.n_parts, (part + 1) * n_blocks // self.n_parts):
            if b % 16 == 15 and self.team.stopped():
                return
            start, count = b * STEP, min(STEP, self.n - b * STEP)
            padded = round_up(count, GRAIN)
            if self.labels == NULL:
                self.expect(part, start, count, padded, shares, spare)
            else:
                memset(shares, 0, (self.k + 1) * padded * sizeof(double))
                for i in range(count):
                    shares[self.labels[start + i] * padded + i] = 1
            if self.sums is not None:
                self.accumulate(part, start, count, padded, shares, spare)

    cdef void expect(self, Py_ssize_t part, Py_ssize_t start, Py_ssize_t count, Py_ssize_t padded,
                     double* shares, double* spare) noexcept nogil:
        cdef Py_ssize_t i, j, best, k = self.offsets.shape[0]
        cdef const double* panels = self.panels.starting_at(start)
        cdef double* logs = shares + (self.k + 1) * STEP
        cdef double total = 0
        memset(shares + self.k * padded, 0, padded * sizeof(double))
        for j in range(self.k):
            if self.whiteners.shape[1] > 1:
                kernels.whitened(panels, padded, self.d, &self.means[j, 0],
                                 &self.whiteners[j, 0, 0], shares + j * padded, spare)
            else:
                squared_distances(&self.means[j, 0], 1, panels, padded, self.d,
                                  &self.whiteners[j, 0, 0], shares + j * padded, 0)
        kernels.softmax(shares, k, padded, &self.offsets[0], logs)
        for i in range(count):
            total += logs[i] if self.weights == NULL else logs[i] * self.weights[start + i]
        self.likelihoods[part] += total
        for i in range(count if self.sums is None else 0):
            if self.log_densities != NULL:
                self.log_densities[start + i] = logs[i]
            best = 0
            for j in range(k):
                best = j if shares[j * padded + i] > shares[best * padded + i] else best
                if self.shares != NULL:
                    self.shares[(start + i) * k + j] = shares[j * padded + i]
            if self.winners != NULL:
                self.winners[start + i] = best if best < self.k else -1

    cdef void accumulate(self, Py_ssize_t part, Py_ssize_t start, Py_ssize_t count,
                         Py_ssize_t padded, double* all_shares, double* spare) noexcept nogil:
        cdef int[STEP] listed
        cdef Py_ssize_t i, j, n_listed
        cdef const double* panels = self.panels.starting_at(start)
        cdef bint by_product = self.full_covariance and self.d > FEW_COLUMNS
        cdef double* shares
        cdef double* sums
        for j in range(self.k + 1):
            shares, sums, n_listed = all_shares + j * padded, &self.sums[part, j, 0], 0
            for i in range(count if by_product else 0):
                listed[n_listed] = i
                n_listed += shares[i] > NEGLIGIBLE
            for i in range(count if self.weights != NULL else 0):
                shares[i] *= self.weights[start + i]
            for i in range(count, padded):
                shares[i] = 0
            sums[0] += kernels.moments(panels, padded, 0 if by_product or j == self.k else self.d,
                                       &self.means[min(j, self.k - 1), 0], shares, sums + 1,
                                       sums + 1 + self.width, self.full_covariance)
            if n_listed and j < self.k:
                kernels.outer_moments(self.rows + start * self.d, listed, n_listed, self.d,
                                      &self.means[j, 0], shares, sums + 1, sums + 1 + self.width,
                                      spare)

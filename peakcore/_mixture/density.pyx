"""A mixture's density, and what a component expects of the gaps in a row."""

import numpy as np

from libc.math cimport M_PI, log
from libc.string cimport memcmp

from peakcore._simd.dispatch cimport kernels

cdef double LOG_TWO_PI = log(2 * M_PI)
# In fewer columns, whitening costs no more than a difference does.
cdef Py_ssize_t LEAST_TIED_COLUMNS = 6


cdef class Density:
    def __init__(self, means, whiteners, offsets, log_probabilities=None, log_widths=None):
        self.arrays = means, whiteners, offsets, log_probabilities, log_widths
        self.means, self.whiteners, self.offsets = means, whiteners, offsets
        self.log_probabilities, self.log_widths = log_probabilities, log_widths
        self.k, self.d = self.means.shape[0], self.means.shape[1]
        self.n_components, self.has_matrices = self.offsets.shape[0], self.whiteners.shape[1] > 1
        self.gap_terms = None
        self.is_tied = self.has_matrices and self.k > 1 and self.d >= LEAST_TIED_COLUMNS
        for j in range(1, self.k):
            self.is_tied = self.is_tied and not memcmp(
                &self.whiteners[j, 0, 0], &self.whiteners[0, 0, 0], 8 * self.d * self.d)
        if self.is_tied:
            self.whiten_means()

    cdef whiten_means(self):
        cdef Py_ssize_t j, a, b
        cdef double total
        self.whitened_means = np.empty((self.k, self.d))
        for j in range(self.k):
            self.tallest = j if self.offsets[j] > self.offsets[self.tallest] else self.tallest
        for j in range(self.k):
            for a in range(self.d):
                total = 0
                for b in range(a + 1):
                    total += self.whiteners[0, a, b] * (self.means[j, b]
                                                        - self.means[self.tallest, b])
                self.whitened_means[j, a] = total

    cdef prepare_for_gaps(self):
        if self.gap_terms is not None:
            return
        whiteners = self.arrays[1]
        if self.has_matrices:
            self.gap_terms = np.einsum("kij,kil->kjl", whiteners, whiteners, order="C")
        else:
            self.gap_terms = -2 * np.log(whiteners)

    cdef double impute(self, Py_ssize_t component, double* row, const int* gaps, Py_ssize_t n_gaps,
                       double* covariance, double* scratch) noexcept nogil:
        """Fill the gaps with their mean given the other values, and give its `covariance`, which is
        a diagonal alone unless the component has a matrix. Return twice the log of what integrating
        the gaps out multiplies the filled row's density by."""
        cdef const double* mean = &self.means[component, 0]
        cdef const double* terms = &self.gap_terms[component, 0, 0]
        cdef double* pulls = scratch + n_gaps * n_gaps
        cdef double total, gain = n_gaps * LOG_TWO_PI
        cdef Py_ssize_t a, b, j
        for a in range(n_gaps):
            row[gaps[a]] = mean[gaps[a]]
        if not self.has_matrices:
            for a in range(n_gaps):
                total = self.whiteners[component, 0, gaps[a]]
                covariance[a] = 1 / (total * total)
                gain += terms[gaps[a]]
            return gain
        # The covariance is the inverse of the gaps' block of the precision matrix.
        for a in range(n_gaps):
            total = 0
            for j in range(self.d):
                total += terms[gaps[a] * self.d + j] * (mean[j] - row[j])
            pulls[a] = total
            for b in range(n_gaps):
                covariance[a * n_gaps + b] = terms[gaps[a] * self.d + gaps[b]]
            covariance[a * n_gaps + a] *= 1 + 1e-14 * self.d  # lest rounding make it singular
        gain += 2 * kernels.whiten(covariance, NULL, n_gaps, scratch)
        for a in range(n_gaps):
            for b in range(n_gaps):
                total = 0
                for j in range(max(a, b), n_gaps):
                    total += scratch[j * n_gaps + a] * scratch[j * n_gaps + b]
                covariance[a * n_gaps + b] = total
                row[gaps[a]] += total * pulls[b]
        return gain

"""Models of each shape, and the step of EM that makes one from moments."""

import numpy as np

from libc.math cimport M_PI, isnan, log, sqrt
from libc.string cimport memcmp, memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport round_up
from peakcore._base.team cimport Job, Team
from peakcore._mixture.density cimport Density
from peakcore._simd.dispatch cimport F64_LINE, kernels

from peakcore._mixture.shapes import MATRIX_SHAPES, SHAPES, count_parameters

# In the order of SHAPES.
cdef enum Shape:
    FULL, TIED, TIED_CORRELATION, DIAG, SPHERICAL

cdef double TINY = 1e-300
cdef int SCALE_SWEEPS = 4
# Added to the count of each level, so that EM can still move a row to a component that lacks it.
cdef double PSEUDO_COUNT = 1e-9
# An extrapolation leaves a weight, variance or probability at least this share of its value.
cdef double LEAST_KEPT = 0.1


cdef class Moments:
    pass


cdef class Family:
    """The models of one shape for some columns.

    `ridge` is added to each column's variance. With a `floor`, no column's variance given the
    earlier columns is less, and a component with too few rows borrows the others' spread. `units`
    are the columns' lengths in the data's own units. With `log_widths`, noise fills such a box."""
    cdef readonly str shape
    cdef readonly bint has_matrices, has_noise
    cdef readonly Py_ssize_t d, least_rows
    cdef Shape kind
    cdef Team team
    cdef object log_widths
    cdef const double[::1] floor, ridge, unit_squares
    cdef const Py_ssize_t[::1] level_starts
    cdef double noise_log_density
    # A component is one row of values: its weight, mean, covariance and probabilities.
    cdef Py_ssize_t n_spreads, n_levels, first_spread, first_level

    def __init__(self, str shape, units, Team team, *, floor=None, ridge=None, level_starts=None,
                 log_widths=None):
        self.shape, self.kind, self.team = shape, SHAPES.index(shape), team
        self.d, self.has_matrices = len(units), shape in MATRIX_SHAPES
        self.floor, self.ridge, self.log_widths = floor, ridge, log_widths
        self.has_noise = log_widths is not None
        self.noise_log_density = -log_widths.sum() if self.has_noise else 0
        self.unit_squares = squares = (units / units.max(initial=0)) ** 2
        if self.kind == SPHERICAL and floor is not None:
            self.floor = (floor * squares).max(initial=0) / squares.clip(TINY)
        self.level_starts = np.zeros(1, np.intp) if level_starts is None else level_starts
        self.n_levels = self.level_starts[self.level_starts.shape[0] - 1]
        self.n_spreads = self.d * self.d if self.has_matrices else self.d
        self.first_spread, self.first_level = 1 + self.d, 1 + self.d + self.n_spreads
        self.least_rows = self.d + 2 if self.kind == FULL else 3

    @property
    def column_starts(self):
        """Where each categorical column's levels begin."""
        return np.asarray(self.level_starts)[:self.level_starts.shape[0] - 1]

    def n_parameters(self, Py_ssize_t k):
        free_levels = self.n_levels - self.level_starts.shape[0] + 1
        return count_parameters(self.shape, k, self.d, free_levels) + self.has_noise

    def model(self, weights, means, covariances, probabilities=None):
        """`weights` has a further one for the noise. `covariances` has a row for each component."""
        k = len(means)
        values = np.zeros((len(weights), self.first_level + self.n_levels))
        values[:, 0], values[:k, 1:self.first_spread] = weights, means
        values[:k, self.first_spread:self.first_level] = covariances.reshape(k, self.n_spreads)
        values[:k, self.first_level:] = 1 if probabilities is None else probabilities
        return Model(self, values)

    def maximize(self, Moments moments):
        cdef Py_ssize_t j, level, k = moments.about.k
        array = np.zeros((k + self.has_noise, self.first_level + self.n_levels))
        cdef double[:, ::1] values = array
        for j in range(moments.about.n_components):
            values[j, 0] = max(moments.sums[j, SIZE], TINY)
        for j in range(k):
            self.sample_moments(&moments.sums[j, 0], moments.about, j, &values[j, 0])
            for level in range(self.n_levels):
                values[j, self.first_level + level] = (
                    moments.level_counts[level, j] + PSEUDO_COUNT * values[j, 0] + TINY)
        if self.d:
            self.pool(values, moments)
            if self.kind == TIED_CORRELATION:
                self.tie_correlations(values, moments.about)
        return Model(self, array)

    cdef void sample_moments(self, const double* sums, Density about, Py_ssize_t j,
                             double* out) noexcept:
        cdef Py_ssize_t a, b, d = self.d, width = round_up(d, F64_LINE)
        cdef const double* seconds = sums + FIRSTS + width
        cdef double* shifts = out + 1
        cdef double* spreads = out + self.first_spread
        cdef double variance, total = 0, inverse = 1 / max(sums[SIZE], TINY)
        for a in range(d):
            shifts[a] = sums[FIRSTS + a] * inverse
            variance = seconds[a * (width + 1) if self.has_matrices else a] * inverse
            variance = max(variance - shifts[a] * shifts[a], 0)
            if self.has_matrices:
                for b in range(a):
                    spreads[a * d + b] = seconds[a * width + b] * inverse - shifts[a] * shifts[b]
                    spreads[b * d + a] = spreads[a * d + b]
                # A component with a wild row is so long that rounding would swallow the floor.
                variance *= 1 + 1e-13 * d
            if self.ridge is not None:
                variance += self.ridge[a]
            spreads[a * self.diagonal_step()] = variance
            total += variance * self.unit_squares[a]
        for a in range(d):
            shifts[a] += about.means[j, a]
            if self.kind == SPHERICAL:
                spreads[a] = total / d / max(self.unit_squares[a], TINY)

    cdef inline Py_ssize_t diagonal_step(self) noexcept nogil:
        return self.d + 1 if self.has_matrices else 1

    cdef inline double borrowed(self, Moments moments, Py_ssize_t j) noexcept:
        """The share of a component's spread that is the pooled one."""
        if self.kind == TIED:
            return 1
        return 0 if self.floor is None else max(0.0, 1 - moments.sums[j, SUPPORT] / self.least_rows)

    cdef pool(self, double[:, ::1] values, Moments moments):
        cdef Py_ssize_t i, j, k = moments.about.k
        cdef double share, total = 0, needed = 0
        for j in range(k):
            total, needed = total + values[j, 0], needed + self.borrowed(moments, j)
        if not needed:
            return
        cdef double[::1] pooled = np.zeros(self.n_spreads)
        cdef double* spreads
        for j in range(k):
            share, spreads = values[j, 0] / total, &values[j, self.first_spread]
            for i in range(self.n_spreads):
                pooled[i] += share * spreads[i]
        for j in range(k):
            share, spreads = self.borrowed(moments, j), &values[j, self.first_spread]
            for i in range(self.n_spreads):
                spreads[i] = (1 - share) * spreads[i] + share * pooled[i]

    cdef tie_correlations(self, double[:, ::1] values, Density last):
        """One round of coordinate ascent on Σ = S R S: the shared R given each diagonal S, and then
        each entry of each S. It starts from the `last` model, so that EM never descends."""
        cdef Py_ssize_t a, b, j, k = last.k, d = self.d
        cdef double[:, ::1] work = np.zeros((3 * d + 1 + k, d))
        cdef double[:, ::1] shared = work[:d], whitener = work[d:2 * d], inverse = work[2 * d:3 * d]
        cdef double[:, ::1] scales = work[3 * d + 1:]  # reciprocals of deviations
        cdef double* floor = &work[3 * d, 0]
        cdef double* own
        cdef double share, linear, square, total = 0
        for j in range(k):
            total += values[j, 0]
        for j in range(k):
            own, share = &values[j, self.first_spread], values[j, 0] / total
            for a in range(d):
                own[a * d + a] = max(own[a * d + a], self.floor[a])
                # This is 1 / S but for a factor that all components share, which R takes up.
                scales[j, a] = last.whiteners[j, a * last.has_matrices, a]
                floor[a] += share * self.floor[a] * scales[j, a] * scales[j, a]
                for b in range(a + 1):
                    shared[a, b] += share * own[a * d + b] * scales[j, a] * scales[j, b]
                    shared[b, a] = shared[a, b]
        kernels.whiten(&shared[0, 0], floor, d, &whitener[0, 0])
        for j in range(d):
            for a in range(j + 1):
                for b in range(j + 1):
                    inverse[a, b] += whitener[j, a] * whitener[j, b]
        for j in range(k):
            own = &values[j, self.first_spread]
            for _ in range(SCALE_SWEEPS):
                for a in range(d):
                    linear, square, scales[j, a] = 0, inverse[a, a] * own[a * d + a], 0
                    for b in range(d):
                        linear += inverse[a, b] * own[a * d + b] * scales[j, b]
                    scales[j, a] = (sqrt(linear * linear + 4 * square) - linear) / (2 * square)
            for a in range(d):
                for b in range(d):
                    own[a * d + b] = shared[a, b] / (scales[j, a] * scales[j, b])


cdef class Model(Job):
    """It owns `values`, where it makes weights and probabilities sum to 1 and applies the floor."""
    cdef readonly Family family
    cdef readonly object values
    cdef readonly Density density
    cdef readonly Py_ssize_t k
    cdef double[:, ::1] view
    cdef double[:, :, ::1] whiteners
    cdef double[::1] offsets

    def __init__(self, Family family, values):
        cdef Py_ssize_t j, d = family.d
        self.family, self.values, self.view = family, values, values
        self.k = self.view.shape[0] - family.has_noise
        self.whiteners = whiteners = np.empty((self.k, d if family.has_matrices else 1, d))
        self.offsets = offsets = np.empty(self.view.shape[0])
        cdef Py_ssize_t distinct = 1 if self.is_tied() else self.k
        if d:
            family.team.run(self, distinct, costs.factorizations(distinct, d, family.has_matrices))
        for j in range(self.k):
            if not d:
                self.offsets[j] = 0
            elif j >= distinct:
                memcpy(&self.view[j, family.first_spread], &self.view[0, family.first_spread],
                       family.n_spreads * sizeof(double))
                self.whiteners[j], self.offsets[j] = self.whiteners[0], self.offsets[0]
            if isnan(self.offsets[j]):
                raise np.linalg.LinAlgError("a covariance is not positive definite")
        self.add_weights()
        self.density = Density(self.means.copy(), whiteners, offsets, self.log_probabilities(),
                               family.log_widths)

    cdef bint is_tied(self):
        """A start that was pieced together need not be of its family's shape."""
        cdef Py_ssize_t j, first = self.family.first_spread
        if not self.family.d:
            return False
        for j in range(1, self.k):
            if memcmp(&self.view[j, first], &self.view[0, first], 8 * self.family.n_spreads):
                return False
        return True

    cdef void block(self, Py_ssize_t j, char* scratch) noexcept nogil:
        """Whiten component j, and note the log of its height."""
        cdef Py_ssize_t a, d = self.family.d
        cdef double* spreads = &self.view[j, self.family.first_spread]
        cdef const double* floor = NULL
        if self.family.floor is not None:
            floor = &self.family.floor[0]
        self.offsets[j] = -0.5 * d * log(2 * M_PI)
        if self.family.has_matrices:
            self.offsets[j] += kernels.whiten(spreads, floor, d, &self.whiteners[j, 0, 0])
            return
        for a in range(d):
            self.offsets[j] += kernels.whiten(spreads + a, floor + a if floor != NULL else NULL, 1,
                                              &self.whiteners[j, 0, a])

    cdef void add_weights(self) noexcept:
        cdef Py_ssize_t j
        cdef double total = 0
        if self.family.has_noise:
            self.offsets[self.k] = self.family.noise_log_density
        for j in range(self.view.shape[0]):
            total += self.view[j, 0]
        for j in range(self.view.shape[0]):
            self.view[j, 0] /= total
            self.offsets[j] += log(max(self.view[j, 0], TINY))

    cdef log_probabilities(self):
        cdef Family family = self.family
        if not family.n_levels:
            return None
        array = np.zeros((family.n_levels + 1, round_up(self.view.shape[0], F64_LINE)))
        cdef double[:, ::1] logs = array
        cdef Py_ssize_t j, column, level
        cdef double* shares
        cdef double total
        for j in range(self.view.shape[0]):
            shares = &self.view[j, family.first_level]
            for column in range(family.level_starts.shape[0] - 1):
                total = 0
                for level in range(family.level_starts[column], family.level_starts[column + 1]):
                    shares[level] = shares[level] if j < self.k else 1
                    total += shares[level]
                for level in range(family.level_starts[column], family.level_starts[column + 1]):
                    shares[level] /= total
                    logs[level, j] = log(max(shares[level], TINY))
        return array

    @property
    def weights(self):
        return self.values[:, 0]

    @property
    def means(self):
        return self.values[:self.k, 1:self.family.first_spread]

    @property
    def covariances(self):
        """(k, d, d) for the shapes with matrices, and (k, 1, d) for the others."""
        spreads = self.values[:self.k, self.family.first_spread:self.family.first_level]
        return spreads.reshape(self.k, self.whiteners.shape[1], self.family.d)

    @property
    def probabilities(self):
        return self.values[:self.k, self.family.first_level:]

    def extrapolated(self, Model once, Model twice, double longest):
        """The SQUAREM step from this model along its next two, and its length, of which 1 gives
        `twice` (Varadhan and Roland, 2008)."""
        cdef Py_ssize_t i, j, n_values = self.view.shape[1]
        cdef double change, bend, changes = 0, bends = TINY
        array = np.empty_like(self.values)
        cdef double[:, ::1] out = array
        for j in range(self.view.shape[0]):
            for i in range(n_values):
                change = once.view[j, i] - self.view[j, i]
                bend = twice.view[j, i] - once.view[j, i] - change
                changes, bends = changes + change * change, bends + bend * bend
        cdef double length = sqrt(changes / bends)
        if not length > 1:
            return twice, 1.0
        length = min(length, longest)
        cdef Py_ssize_t first = self.family.first_spread, step = self.family.diagonal_step()
        for j in range(self.view.shape[0]):
            for i in range(n_values):
                change = once.view[j, i] - self.view[j, i]
                bend = twice.view[j, i] - once.view[j, i] - change
                out[j, i] = self.view[j, i] + length * (2 * change + length * bend)
            out[j, 0] = max(out[j, 0], LEAST_KEPT * twice.view[j, 0])
            for i from first <= i < self.family.first_level by step:
                out[j, i] = max(out[j, i], LEAST_KEPT * twice.view[j, i])
            for i in range(self.family.first_level, n_values):
                out[j, i] = max(out[j, i], LEAST_KEPT * twice.view[j, i])
        return Model(self.family, array), length

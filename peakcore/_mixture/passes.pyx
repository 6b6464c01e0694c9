"""The passes of EM over the rows. Responsibilities become moments while they are in cache."""

from typing import NamedTuple

import numpy as np

from libc.math cimport INFINITY, log
from libc.string cimport memcpy, memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._metrics.panels cimport Panels, pack_row, packed_at
from peakcore._metrics.space cimport Space, squared_distances
from peakcore._mixture.density cimport Density
from peakcore._mixture.model cimport FIRSTS, SIZE, SUPPORT, Moments
from peakcore._simd.dispatch cimport F64_LINE, GRAIN, kernels

from peakcore._base.rows import add_parts
from peakcore._metrics.traits import SQUARED

cdef enum:
    CHUNK = 128
    MOST_PARTS = 512
    FEW_COLUMNS = 5
    FEW_COMPONENTS = 16

# A smaller responsibility cannot change a moment in float64.
cdef double NEGLIGIBLE = 1e-18
# A row that is repeated so often is a pile, which may be a component by itself.
cdef double PILE_SHARE = 0.05, PILE_COPIES = 10


cdef class Observations:
    """Standardised numbers with NaN for gaps, the codes of categories, and the rows' weights.

    Codes number the levels of all columns in one run, and `n_levels` marks a gap. Kernels may read
    a line past the last number, so `numbers` comes from `blank_numbers`."""
    cdef readonly object numbers, codes, weights
    cdef readonly Py_ssize_t n, d, n_levels
    cdef readonly double total_weight
    cdef readonly bint has_gaps
    cdef readonly Team team
    cdef Panels panels
    cdef const double[:, ::1] number_view
    cdef const int[:, ::1] code_view
    cdef const double[::1] weight_view
    cdef const Py_ssize_t[::1] piles
    # The columns of row i's gaps are gap_columns[gap_starts[i]:gap_starts[i + 1]].
    cdef const Py_ssize_t[::1] gap_starts
    cdef const int[::1] gap_columns
    cdef Py_ssize_t most_gaps

    def __init__(self, numbers, codes, Py_ssize_t n_levels, weights, bint has_gaps, Team team):
        self.numbers, self.codes, self.weights, self.team = numbers, codes, weights, team
        self.number_view, self.code_view = numbers, codes
        self.n, self.d = numbers.shape
        self.n_levels, self.has_gaps = n_levels, has_gaps
        self.total_weight, self.weight_view, self.piles = self.n, None, np.empty(0, np.intp)
        if weights is not None and (weights != 1).any():
            self.total_weight, self.weight_view = weights.sum(), weights
            self.piles = np.flatnonzero(weights >= max(PILE_SHARE * self.total_weight, PILE_COPIES))
        if self.d:
            self.panels = Panels(Space(numbers, SQUARED), None, team)
        if has_gaps:
            gaps = np.isnan(numbers)
            self.gap_columns = gaps.nonzero()[1].astype(np.intc)
            self.gap_starts = np.append(0, gaps.sum(axis=1).cumsum())
            self.most_gaps = np.diff(self.gap_starts).max()

    cdef inline double weight(self, Py_ssize_t row) noexcept nogil:
        return 1 if self.weight_view is None else self.weight_view[row]

    def take(self, rows, weights):
        numbers = self.numbers.take(rows, axis=0, out=blank_numbers(len(rows), self.d))
        return Observations(numbers, self.codes[rows], self.n_levels, weights, self.has_gaps,
                            self.team)

    def moments(self, Density density, bint with_matrices):
        """Of each component about its mean."""
        return MomentPass().gather(self, density, with_matrices)

    def moments_of_labels(self, Density density, labels, bint with_matrices):
        """Of each cluster about the mean of that component, which also fills its gaps."""
        cdef LabelledPass job = LabelledPass()
        job.labels = labels
        return job.gather(self, density, with_matrices)

    def log_likelihood(self, Density density):
        return Pass().run(self, density)

    def log_densities(self, Density density):
        cdef LogDensities job = LogDensities()
        job.out = out = np.empty(self.n)
        job.run(self, density)
        return out

    def responsibilities(self, Density density):
        cdef Responsibilities job = Responsibilities()
        job.out = out = np.empty((self.n, density.n_components))
        job.run(self, density)
        return out

    def winners(self, Density density):
        """The likeliest component of each row; the noise comes last."""
        cdef Winners job = Winners()
        job.out = out = np.empty(self.n, np.intp)
        job.run(self, density)
        return out

    def ranking(self, Density density):
        cdef RankingPass job = RankingPass()
        job.out, job.runners_up = labels = np.empty((2, self.n), np.intp)
        job.doubts, job.log_densities = values = np.empty((2, self.n))
        job.run(self, density)
        return Ranking(*labels, *values)


Ranking = NamedTuple("Ranking", [
    ("winners", object), ("runners_up", object), ("doubts", object), ("log_densities", object),
])


def blank_numbers(Py_ssize_t n, Py_ssize_t d):
    return np.zeros(n * d + F64_LINE)[:n * d].reshape(n, d)


# A run of rows. With gaps, `rows` and `panels` are copies, which each component fills in turn.
cdef struct Chunk:
    Py_ssize_t part, start, count, padded
    bint has_gaps
    double* rows
    double* panels
    double* shares  # a line of `padded` for each component
    double* log_densities
    double* spare
    double* gap_covariance


cdef inline Py_ssize_t spare_lines(Py_ssize_t d) noexcept nogil:
    """The kernels' scratch: two padded copies of a chunk's rows, and one of a mean."""
    return ceil_div((2 * CHUNK + 1) * round_up(d, F64_LINE), CHUNK)


cdef class Pass(Job):
    """Sums the log-likelihood. A subclass does more with each chunk's responsibilities."""
    cdef Observations data
    cdef Density density
    cdef Py_ssize_t n_parts
    cdef double[MOST_PARTS] likelihoods

    cdef divide(self, Observations data, Density density, Py_ssize_t part_size):
        self.data, self.density = data, density
        # A part's sums are cleared and added up, so it needs many rows for each component.
        self.n_parts = max(1, min(ceil_div(data.n, 4 * CHUNK + 8 * density.k), MOST_PARTS,
                                  max(1 << 21, data.n * data.d) // part_size))

    cpdef double run(self, Observations data, Density density) except? -1:
        if self.data is None:
            self.divide(data, density, 1)
        cdef Py_ssize_t lines = density.k + 2 + spare_lines(data.d)
        if data.has_gaps:
            density.prepare_for_gaps()
            lines += 3 * data.d + 1 + ceil_div(3 * data.most_gaps * data.most_gaps, CHUNK)
        self.scratch_bytes = lines * CHUNK * sizeof(double)
        cdef double likelihood = 0, cost = costs.em_pass(
            data.n, density.k, data.d, density.has_matrices, data.code_view.shape[1])
        data.team.run(self, self.n_parts, cost)
        for part in range(self.n_parts):
            likelihood += self.likelihoods[part]
        return likelihood

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        cdef Py_ssize_t index, d = self.data.d, n_chunks = ceil_div(self.data.n, CHUNK)
        cdef Chunk chunk
        chunk.part, chunk.shares = part, <double*>scratch
        chunk.log_densities = chunk.shares + (self.density.k + 1) * CHUNK
        chunk.spare = chunk.log_densities + CHUNK
        cdef double* copies = chunk.spare + spare_lines(d) * CHUNK
        chunk.gap_covariance = copies + (3 * d + 1) * CHUNK
        for index in range(part * n_chunks // self.n_parts, (part + 1) * n_chunks // self.n_parts):
            if index % 16 == 15 and self.data.team.stopped():
                return
            chunk.start = index * CHUNK
            chunk.count = min(CHUNK, self.data.n - chunk.start)
            chunk.padded = round_up(chunk.count, GRAIN)
            chunk.has_gaps = self.data.has_gaps and (
                self.data.gap_starts[chunk.start + chunk.count] > self.data.gap_starts[chunk.start])
            chunk.rows = chunk.panels = copies
            if d:
                chunk.rows = <double*>&self.data.number_view[chunk.start, 0]
                chunk.panels = self.data.panels.starting_at(chunk.start)
            if chunk.has_gaps:
                self.copy_rows(&chunk, copies)
            self.expect(&chunk)
            self.visit(&chunk)

    cdef void copy_rows(self, Chunk* chunk, double* copies) noexcept nogil:
        cdef Py_ssize_t i, d = self.data.d, row_bytes = d * sizeof(double)
        chunk.panels = <double*>memcpy(copies, chunk.panels, chunk.padded * row_bytes)
        chunk.rows = <double*>memcpy(copies + d * CHUNK, chunk.rows, chunk.count * row_bytes)
        cdef double* zeros = <double*>memset(chunk.rows + chunk.count * d, 0, row_bytes + 64)
        for i in range(chunk.count, chunk.padded):  # The padding repeats rows, gaps and all.
            pack_row(chunk.panels, i, d, zeros)

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        pass

    cdef void expect(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t i, k = self.density.k
        cdef double total = 0
        if not self.data.d:
            memset(chunk.shares, 0, k * chunk.padded * sizeof(double))
        elif chunk.has_gaps:
            self.measure_with_gaps(chunk)
        elif self.density.is_tied:
            self.measure_tied(chunk)
        else:
            self.measure(chunk, 0, k)
        if self.density.n_components > k:
            self.expect_noise(chunk, chunk.shares + k * chunk.padded)
        if self.data.n_levels:
            kernels.add_levels(&self.data.code_view[chunk.start, 0], chunk.count,
                               self.data.code_view.shape[1], &self.density.log_probabilities[0, 0],
                               self.density.n_components, chunk.shares, chunk.padded)
        kernels.softmax(chunk.shares, self.density.n_components, chunk.padded,
                        &self.density.offsets[0], self.log_negligible(), chunk.log_densities)
        if self.data.weight_view is None:
            for i in range(chunk.count):
                total += chunk.log_densities[i]
        else:
            for i in range(chunk.count):
                total += chunk.log_densities[i] * self.data.weight_view[chunk.start + i]
        self.likelihoods[chunk.part] += total

    cdef void measure(self, Chunk* chunk, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
        """The squared Mahalanobis distances to `count` components."""
        cdef Py_ssize_t j, d = self.data.d
        if not self.density.has_matrices:
            kernels.standardised(chunk.panels, chunk.padded, d, &self.density.means[first, 0],
                                 &self.density.whiteners[first, 0, 0], count,
                                 chunk.shares + first * chunk.padded)
            return
        for j in range(first, first + count):
            kernels.whitened(chunk.panels, chunk.padded, d, &self.density.means[j, 0],
                             &self.density.whiteners[j, 0, 0], chunk.shares + j * chunk.padded,
                             chunk.spare)

    cdef void measure_tied(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t d = self.data.d
        kernels.whitened_panels(
            chunk.panels, chunk.padded, d, &self.density.means[self.density.tallest, 0],
            &self.density.whiteners[0, 0, 0], chunk.spare, chunk.spare + CHUNK * d)
        squared_distances(&self.density.whitened_means[0, 0], self.density.k, chunk.spare,
                          chunk.padded, d, NULL, chunk.shares, chunk.padded)

    cdef void measure_with_gaps(self, Chunk* chunk) noexcept nogil:
        cdef double[CHUNK] gains
        cdef Py_ssize_t i, j
        for j in range(self.density.k):
            for i in range(chunk.count):
                gains[i] = self.impute(chunk, i, j)
            self.measure(chunk, j, 1)
            for i in range(chunk.count):
                chunk.shares[j * chunk.padded + i] -= gains[i]

    cdef double log_negligible(self) noexcept nogil:
        return log(NEGLIGIBLE)

    cdef void expect_noise(self, Chunk* chunk, double* squares) noexcept nogil:
        cdef Py_ssize_t i, gap
        memset(squares, 0, chunk.padded * sizeof(double))
        if chunk.has_gaps:
            for i in range(chunk.count):
                for gap in range(self.data.gap_starts[chunk.start + i],
                                 self.data.gap_starts[chunk.start + i + 1]):
                    squares[i] -= 2 * self.density.log_widths[self.data.gap_columns[gap]]

    cdef inline Py_ssize_t n_gaps(self, Chunk* chunk, Py_ssize_t i) noexcept nogil:
        return self.data.gap_starts[chunk.start + i + 1] - self.data.gap_starts[chunk.start + i]

    cdef inline const int* gaps(self, Chunk* chunk, Py_ssize_t i) noexcept nogil:
        return &self.data.gap_columns[self.data.gap_starts[chunk.start + i]]

    cdef inline double impute(self, Chunk* chunk, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        """`Density.impute` for row i and component j, in the rows and the panels."""
        cdef Py_ssize_t a, d = self.data.d, n_gaps = self.n_gaps(chunk, i)
        if not n_gaps:
            return 0
        cdef const int* gaps = self.gaps(chunk, i)
        cdef double* row = chunk.rows + i * d
        cdef double gain = self.density.impute(j, row, gaps, n_gaps, chunk.gap_covariance,
                                               chunk.gap_covariance + n_gaps * n_gaps)
        for a in range(n_gaps):
            chunk.panels[packed_at(i, d, F64_LINE) + gaps[a] * F64_LINE] = row[gaps[a]]
        return gain


cdef class LogDensities(Pass):
    cdef double[::1] out

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        memcpy(&self.out[chunk.start], chunk.log_densities, chunk.count * sizeof(double))


cdef class Responsibilities(Pass):
    cdef double[:, ::1] out

    cdef double log_negligible(self) noexcept nogil:
        return -INFINITY

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t i, j
        for i in range(chunk.count):
            for j in range(self.out.shape[1]):
                self.out[chunk.start + i, j] = chunk.shares[j * chunk.padded + i]


cdef class Winners(Pass):
    cdef Py_ssize_t[::1] out

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        self.likeliest(chunk, &self.out[chunk.start])

    cdef void likeliest(self, Chunk* chunk, Py_ssize_t* out) noexcept nogil:
        cdef Py_ssize_t i, j, best
        cdef double share, highest
        for i in range(chunk.count):
            best, highest = 0, chunk.shares[i]
            for j in range(1, self.density.n_components):
                share = chunk.shares[j * chunk.padded + i]
                best, highest = j if share > highest else best, max(share, highest)
            out[i] = best


cdef class RankingPass(Winners):
    """A row's doubt is its probability of belonging to any component but the winner."""
    cdef Py_ssize_t[::1] runners_up
    cdef double[::1] doubts, log_densities

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef double* doubts = &self.doubts[chunk.start]
        memcpy(&self.log_densities[chunk.start], chunk.log_densities, chunk.count * sizeof(double))
        self.likeliest(chunk, &self.out[chunk.start])
        for i in range(chunk.count):
            doubts[i], chunk.shares[self.out[chunk.start + i] * chunk.padded + i] = 1, -1
        self.likeliest(chunk, &self.runners_up[chunk.start])
        for i in range(chunk.count):
            doubts[i] = chunk.shares[self.out[chunk.start + i] * chunk.padded + i] = 0
        for j in range(self.density.n_components):
            for i in range(chunk.count):
                doubts[i] += chunk.shares[j * chunk.padded + i]


cdef class MomentPass(Pass):
    cdef bint with_matrices
    cdef Py_ssize_t width
    cdef double[:, :, ::1] sums, level_counts

    cpdef gather(self, Observations data, Density density, bint with_matrices):
        cdef Moments found = Moments()
        self.with_matrices, self.width = with_matrices, round_up(data.d, F64_LINE)
        cdef Py_ssize_t size = FIRSTS + self.width * (1 + (data.d if with_matrices else 1))
        self.divide(data, density, density.k * (size + data.n_levels))
        self.sums = sums = np.empty((self.n_parts, density.n_components, size))
        if data.n_levels:
            self.level_counts = level_counts = np.zeros(
                (self.n_parts, data.n_levels + 1, round_up(density.n_components, F64_LINE)))
        found.log_likelihood = self.run(data, density)
        found.about, found.sums = density, add_parts(sums, data.team)
        if data.n_levels:
            found.level_counts = add_parts(level_counts, data.team)
        return found

    cdef void block(self, Py_ssize_t part, char* scratch) noexcept nogil:
        memset(&self.sums[part, 0, 0], 0, self.sums.strides[0])
        Pass.block(self, part, scratch)

    cdef void visit(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t j, first = 0
        cdef bint takes_part
        for j in range(self.density.n_components):
            takes_part = self.weigh(chunk, j) and j < self.density.k and self.data.d
            if takes_part and (self.with_matrices or chunk.has_gaps):
                self.add_component(chunk, j)
            elif takes_part:
                continue  # A run of such components reads each column once.
            self.add_columns(chunk, first, j)
            first = j + 1
        self.add_columns(chunk, first, self.density.k)
        if self.data.n_levels:
            kernels.count_levels(&self.data.code_view[chunk.start, 0], chunk.count,
                                 self.data.code_view.shape[1], chunk.shares,
                                 self.density.n_components, chunk.padded,
                                 &self.level_counts[chunk.part, 0, 0])

    cdef double log_negligible(self) noexcept nogil:
        # Among few components, too few terms are negligible to pay for an unpredictable branch.
        return log(NEGLIGIBLE) if self.density.k > FEW_COMPONENTS else -INFINITY

    cdef bint weigh(self, Chunk* chunk, Py_ssize_t j) noexcept nogil:
        """Multiply component j's shares by the rows' weights, and say whether any is left."""
        cdef double* shares = chunk.shares + j * chunk.padded
        cdef double* sums = &self.sums[chunk.part, j, 0]
        cdef Py_ssize_t i, d = self.data.d
        memset(shares + chunk.count, 0, (chunk.padded - chunk.count) * sizeof(double))
        cdef double size = kernels.total(shares, chunk.padded)
        if size < NEGLIGIBLE:
            memset(shares, 0, chunk.count * sizeof(double))
            return False
        sums[SUPPORT] += size
        if self.data.weight_view is not None:
            for i in range(self.data.piles.shape[0]):
                if 0 <= self.data.piles[i] - chunk.start < chunk.count:
                    sums[SUPPORT] += (d + 2) * shares[self.data.piles[i] - chunk.start]
            for i in range(chunk.count):
                shares[i] *= self.data.weight_view[chunk.start + i]
            size = kernels.total(shares, chunk.padded)
        sums[SIZE] += size
        return True

    cdef inline void add_columns(self, Chunk* chunk, Py_ssize_t first,
                                 Py_ssize_t stop) noexcept nogil:
        if first < stop:
            kernels.column_moments(
                chunk.panels, chunk.padded, self.data.d, &self.density.means[first, 0],
                chunk.shares + first * chunk.padded, stop - first,
                &self.sums[chunk.part, first, FIRSTS],
                &self.sums[chunk.part, first, FIRSTS + self.width], self.sums.shape[2])

    cdef void add_component(self, Chunk* chunk, Py_ssize_t j) noexcept nogil:
        cdef int[CHUNK] listed
        cdef const double* shares = chunk.shares + j * chunk.padded
        cdef double* firsts = &self.sums[chunk.part, j, FIRSTS]
        cdef Py_ssize_t i, n_listed = 0, d = self.data.d
        if d > FEW_COLUMNS or chunk.has_gaps:
            for i in range(chunk.count):
                listed[n_listed] = i
                n_listed += shares[i] > NEGLIGIBLE * self.data.weight(chunk.start + i)
        if chunk.has_gaps:
            for i in range(n_listed):
                self.add_gaps(chunk, listed[i], j, shares[listed[i]], firsts + self.width)
        if not self.with_matrices:
            self.add_columns(chunk, j, j + 1)
        elif d > FEW_COLUMNS:
            kernels.outer_moments(chunk.rows, listed, n_listed, d, &self.density.means[j, 0],
                                  shares, firsts, firsts + self.width, chunk.spare)
        else:
            kernels.moments(chunk.panels, chunk.padded, d, &self.density.means[j, 0], shares,
                            firsts, firsts + self.width)

    cdef void add_gaps(self, Chunk* chunk, Py_ssize_t i, Py_ssize_t j, double share,
                       double* seconds) noexcept nogil:
        """Fill row i's gaps, and add what is uncertain about them to the second moments."""
        cdef Py_ssize_t a, b, n_gaps = self.n_gaps(chunk, i)
        if not n_gaps:
            return
        cdef const int* gaps = self.gaps(chunk, i)
        cdef const double* covariance = chunk.gap_covariance
        cdef Py_ssize_t down = self.width if self.with_matrices else 0
        cdef Py_ssize_t diagonal = n_gaps + 1 if self.density.has_matrices else 1
        self.impute(chunk, i, j)
        for a in range(n_gaps):
            seconds[gaps[a] * (down + 1)] += share * covariance[a * diagonal]
            if self.with_matrices and self.density.has_matrices:
                for b in range(a):
                    seconds[gaps[a] * down + gaps[b]] += share * covariance[a * n_gaps + b]


cdef class LabelledPass(MomentPass):
    cdef const Py_ssize_t[::1] labels

    cdef void expect(self, Chunk* chunk) noexcept nogil:
        cdef Py_ssize_t i
        memset(chunk.shares, 0, self.density.n_components * chunk.padded * sizeof(double))
        for i in range(chunk.count):
            chunk.shares[self.labels[chunk.start + i] * chunk.padded + i] = 1
            if chunk.has_gaps:  # A share of 0 would not cancel a NaN.
                self.impute(chunk, i, 0)

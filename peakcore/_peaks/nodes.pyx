"""The mountain method's grid of possible centres, and the potentials on it."""

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport Sites, kernel_rate
from peakcore._simd.dispatch cimport F64_LINE, MAX_LEAF, Strided, kernels
from peakcore._metrics.panels cimport packed_at
from peakcore._metrics.space cimport Space, squared_distances

from peakcore._base.rows import add_parts
from peakcore._metrics.traits import SQUARED

cdef enum:
    DEPTH = 64  # rows in one product
    PARTIAL_SUMS = 1 << 21


cdef class Nodes(Sites):
    """The product of one array of coordinates for each column, in lexicographic order."""
    cdef const double[::1] coordinates
    cdef const Py_ssize_t[::1] counts, offsets

    def __init__(self, axes, scale):
        self.space = Space(np.empty((0, len(axes))), SQUARED, scale)
        self.coordinates = np.concatenate(axes)
        self.counts = counts = np.array([len(axis) for axis in axes], np.intp)
        self.offsets = counts.cumsum() - counts
        self.n, self.d = counts.prod(), len(axes)
        self.ranks = np.arange(self.n)
        self.split_evenly()

    cdef void fill(self, Py_ssize_t first, Py_ssize_t count, Py_ssize_t step,
                   double* panels) noexcept nogil:
        """Pack `count` nodes, `step` apart, padded to whole lines."""
        cdef Py_ssize_t i, j, size
        cdef unsigned int rest
        for i in range(round_up(count, F64_LINE)):
            rest = first + min(i, count - 1) * step
            for j in range(self.d - 1, -1, -1):
                size = self.counts[j]
                panels[packed_at(i, self.d, F64_LINE) + j * F64_LINE] = self.coordinates[
                    self.offsets[j] + rest % <unsigned int>size]
                rest //= <unsigned int>size

    cdef const double* leaf_panels(self, Py_ssize_t leaf, double* scratch) noexcept nogil:
        self.fill(self.edges[leaf], self.edges[leaf + 1] - self.edges[leaf], 1, scratch)
        return scratch

    def potentials(self, points, weights, Team team):
        """A kernel is a product of one over the leading columns and one over the others, so the
        potentials are a matrix product."""
        cdef GridSums job = GridSums()
        sizes = np.append(1, np.cumprod(self.counts))
        split = np.argmin(sizes + self.n // sizes)
        job.nodes, job.team, job.points, job.weights = self, team, points, weights
        job.sizes = [sizes[split], self.n // sizes[split]]
        leading = np.arange(self.d) < split
        job.scales = np.stack([self.space.scale * leading, self.space.scale * ~leading])
        room = max(PARTIAL_SUMS, points.size)
        n_parts = max(1, min(len(points) // (4 * DEPTH), room // self.n, 256))
        job.sums = sums = np.zeros((n_parts, job.sizes[0], round_up(job.sizes[1], F64_LINE)))
        job.scratch_bytes = 2 * (MAX_LEAF * self.d + DEPTH * (MAX_LEAF + F64_LINE)) * sizeof(double)
        cost = costs.grid_potentials(len(points), job.sizes[0], job.sizes[1])
        team.expect(0.9, cost)
        team.run(job, n_parts * ceil_div(job.sizes[0], MAX_LEAF) * ceil_div(job.sizes[1], MAX_LEAF),
                 cost)
        return add_parts(sums, team)[:, :job.sizes[1]].flatten()


cdef class GridSums(Job):
    """A block is a share of the points against one tile of the matrix of nodes."""
    cdef Nodes nodes
    cdef Team team
    cdef const double[:, ::1] points, scales
    cdef const double[::1] weights
    cdef double[:, :, ::1] sums
    cdef Py_ssize_t[2] sizes

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t d = self.nodes.d, n = self.points.shape[0], n_parts = self.sums.shape[0]
        cdef Py_ssize_t part = index % n_parts, across = ceil_div(self.sizes[1], MAX_LEAF)
        cdef Py_ssize_t stride = MAX_LEAF + F64_LINE, stop = (part + 1) * n // n_parts
        cdef Py_ssize_t side, start, depth, i, j
        cdef Py_ssize_t[2] first = [index // n_parts // across * MAX_LEAF,
                                    index // n_parts % across * MAX_LEAF]
        cdef Py_ssize_t[2] count, padded
        cdef (double*)[2] panels, factors
        for side in range(2):
            count[side] = min(MAX_LEAF, self.sizes[side] - first[side])
            padded[side] = round_up(count[side], F64_LINE)
            panels[side] = <double*>scratch + side * (MAX_LEAF * d + DEPTH * stride)
            factors[side] = panels[side] + MAX_LEAF * d
        self.nodes.fill(first[0] * self.sizes[1], count[0], self.sizes[1], panels[0])
        self.nodes.fill(first[1], count[1], 1, panels[1])
        for start from part * n // n_parts <= start < stop by DEPTH:
            if self.team.stopped():
                return
            depth = min(DEPTH, stop - start)
            for side in range(2):
                squared_distances(&self.points[start, 0], depth, panels[side], padded[side], d,
                                  &self.scales[side, 0], factors[side], stride)
                for i in range(depth):
                    kernels.gaussian(factors[side] + i * stride, NULL, padded[side], kernel_rate())
            for i in range(depth):
                if self.weights[start + i] != 1:
                    for j in range(count[0]):
                        factors[0][i * stride + j] *= self.weights[start + i]
            kernels.multiply(Strided(factors[0], 1, stride), Strided(factors[1], stride, 1),
                             count[0],
                             depth, padded[1], &self.sums[part, first[0], first[1]],
                             self.sums.shape[2])

"""Potentials in up to four columns, in linear time and with a known error.

The kernel is replaced by its Lagrange interpolant on a mesh, in both of its arguments: weights are
deposited on the nodes, the nodes are convolved one axis at a time, and the result is read back.

Let the nodes be h apart, in units of σ. The p-th derivative of exp(-t² / 2) is at most (p - 1)!!,
so between the middle two of p nodes one interpolation is off by at most
E = (p - 1)!! / p! * (1/2 * 3/2 * … * (p - 1)/2)² * h^p. The second sees the first's error times
the Lebesgue constant, which is under 2 there. A product over d axes is off by (1 + 3E)^d - 1.
"""

from math import factorial, prod

import numpy as np

from peakcore._base cimport costs
from peakcore._base.matrix cimport ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport F64_LINE, Mesh, Strided, kernels

from peakcore._base.rows import add_parts
from peakcore._kde.mixtures import ONE_GAUSSIAN

cdef double ROUNDOFF = 2.0 ** -53
cdef double BAND = 8.6  # in σ; beyond it a kernel is below ROUNDOFF
cdef enum:
    POINTS_A_BLOCK = 1024
    LINES_A_BLOCK = 96
    STRIP = 32

FACTORS = {p: prod(range(1, p, 2)) ** 3 / 2 ** p / factorial(p) for p in (8, 16)}
DENOMINATORS = {
    p: np.array([1 / prod(i - j for j in range(p) if j != i) for i in range(p)]) for p in (8, 16)
}


cdef class MeshTransform:
    """A plan for the box `lo` to `hi`, with nodes `spacing` σ apart and `order` of them an axis.

    Points are deposited in `n_batches`, each on a mesh of its own, to keep the sums short. The
    kernel is a `mixture` of Gaussians, by default the one of width σ.
    """
    cdef Py_ssize_t n_batches
    cdef object arguments, origin, per_unit, shape, mixture
    cdef double spacing
    cdef int order, d
    # A sum is within error_per_weight * (total weight) + relative_error * (itself) of the truth.
    cdef readonly double error_per_weight, n_nodes

    def __init__(self, lo, hi, scale, double spacing, int order, Py_ssize_t n_batches=1,
                 mixture=ONE_GAUSSIAN):
        self.arguments = lo, hi, scale, spacing, order, n_batches, mixture
        self.n_batches, self.mixture = n_batches, mixture
        self.origin, self.per_unit = lo.copy(), scale * (8 ** 0.5 / spacing)
        self.spacing, self.order, self.d = spacing, order, len(lo)
        cells = np.minimum((hi - lo) * self.per_unit, 1e15).tolist()
        self.shape = [round_up(int(count) + order, F64_LINE) for count in cells]
        self.n_nodes = prod(self.shape)
        self.error_per_weight = mixture.error
        for height, rate in mixture.terms:
            error = np.expm1(self.d * 3 * FACTORS[order] * (spacing * rate ** 0.5) ** order)
            self.error_per_weight += abs(height) * (error + 4 ** self.d * ROUNDOFF)

    def __reduce__(self):
        return MeshTransform, self.arguments

    def relative_error(self, n_terms):
        """An allowance for rounding: in the points' positions, and in a node's sum over `n_terms`
        points. Equal terms round alike, so their errors add up linearly."""
        longest_sum = n_terms / self.n_batches + self.n_batches
        return ROUNDOFF * (2 * longest_sum + 16 * self.spacing * sum(self.shape) + 64 * self.d)

    def most_terms(self, points):
        """A bound on how many of these points, sorted by their first column, share a node."""
        slabs = np.arange(0, self.shape[0] + 2 * self.order, self.order)
        edges = points[:, 0].searchsorted(self.origin[0] + slabs / self.per_unit[0])
        return int((edges[2:] - edges[:len(edges) - 2]).max())

    def cost(self, n_points):
        """Of the whole transform, for this many points and as many targets."""
        cdef double total = 2 * costs.mesh_points(n_points, self.d, self.order)
        for size in self.shape:
            total += len(self.mixture.terms) * costs.mesh_convolution(
                self.n_nodes, min(size, 2 * BAND / self.spacing + STRIP))
        return total + (self.n_batches - 1) * costs.mesh_batch(self.n_nodes)

    def potentials(self, points, weights, targets, Team team):
        return self.read(self.smooth(self.deposit(points, weights, team), team), targets, team)

    def deposit(self, points, weights, Team team):
        """The nodes' weights, which add up over sets of points sorted by their first column."""
        if self.n_batches == 1:
            return self.deposit_batch(points, weights, team)
        step = self.n_batches
        return sum(self.deposit_batch(points[i::step].copy(), weights[i::step].copy(), team)
                   for i in range(min(step, len(points))))

    def deposit_batch(self, points, weights, Team team):
        cdef Py_ssize_t n_slabs = ceil_div(self.shape[0], 2 * self.order)
        cost = costs.mesh_points(len(points), self.d, self.order)
        # A small mesh has few slabs, so each is shared out among copies of the mesh.
        n_copies = int(min(min(cost / 32, points.size) / self.n_nodes, 512 // n_slabs))
        copies = np.zeros((max(n_copies, 1), *self.shape))
        cdef Deposit job = Deposit(self, copies, points)
        job.team, job.weights, job.n_copies = team, weights, len(copies)
        for job.parity in range(2):
            team.run(job, n_slabs * job.n_copies, cost / 2)
        return add_parts(copies, team).copy() if job.n_copies > 1 else copies[0]

    def smooth(self, values, Team team):
        """From the nodes' weights, which it takes over, to their potentials."""
        if self.mixture == ONE_GAUSSIAN:
            return self.blur(values, self.spacing, team)
        return sum(height * self.blur(values.copy(), self.spacing * rate ** 0.5, team)
                   for height, rate in self.mixture.terms)

    def blur(self, values, double spacing, Team team):
        spare = np.empty_like(values)
        for size in self.shape:
            self.convolve(values.reshape(size, -1), spare.reshape(-1, size), spacing, team)
            values, spare = spare, values
        return values

    def read(self, values, targets, Team team, bint with_gradients=False):
        """At order 8, σ² times its gradient may follow each potential."""
        cdef Interpolation job = Interpolation(self, values, targets)
        job.sums = sums = np.empty((len(targets), 1 + self.d * with_gradients))
        job.factors = 1 / (self.per_unit * self.spacing ** 2)
        team.run(job, ceil_div(len(targets), POINTS_A_BLOCK),
                 (1 + with_gradients) * costs.mesh_points(len(targets), self.d, self.order))
        return sums if with_gradients else sums.reshape(-1)

    def raised(self, sums, n_terms, total_weight):
        """Sums turned into upper bounds, in place."""
        sums *= 1 + self.relative_error(n_terms)
        sums += self.error_per_weight * total_weight
        return sums

    cdef convolve(self, source, target, double spacing, Team team):
        cdef Convolution job = Convolution()
        size, n_lines = source.shape
        job.source, job.target, job.band = source, target, int(BAND / spacing) + 1
        job.kernel = np.exp(-0.5 * (np.arange(-size, size) * spacing) ** 2)
        team.run(job, ceil_div(n_lines, LINES_A_BLOCK),
                 costs.mesh_convolution(source.size, min(size, 2 * job.band)))


cdef class MeshPass(Job):
    """Between some points and the `values` on the nodes."""
    cdef Mesh mesh
    cdef const double[::1] values, origin, per_unit, denominators
    cdef const double[:, ::1] points
    cdef Py_ssize_t[4] strides

    def __init__(self, MeshTransform plan, values, points):
        self.values, self.points = values.reshape(-1), points
        self.origin, self.per_unit = plan.origin, plan.per_unit
        self.denominators = DENOMINATORS[plan.order]
        for axis in range(plan.d):
            self.strides[axis] = prod(plan.shape[axis + 1:])
        self.mesh = Mesh(values=<double*>&self.values[0], origin=&self.origin[0],
                         per_unit=&self.per_unit[0], strides=&self.strides[0],
                         denominators=&self.denominators[0], d=plan.d, order=plan.order)


cdef class Interpolation(MeshPass):
    cdef double[:, ::1] sums
    cdef const double[::1] factors

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * POINTS_A_BLOCK
        cdef Py_ssize_t count = min(POINTS_A_BLOCK, self.points.shape[0] - start)
        if self.sums.shape[1] == 1:
            kernels.interpolate(&self.mesh, &self.points[start, 0], &self.sums[start, 0], count)
        else:
            kernels.gradients(&self.mesh, &self.points[start, 0], &self.factors[0],
                              &self.sums[start, 0], count)


cdef class Deposit(MeshPass):
    """A block is one copy's share of a slab that is one stencil wide. Slabs of one `parity` share
    no nodes."""
    cdef Team team
    cdef const double[::1] weights
    cdef int parity
    cdef Py_ssize_t n_copies

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t copy = index % self.n_copies
        cdef Py_ssize_t slab = 2 * (index // self.n_copies) + self.parity
        cdef Py_ssize_t first = self.slab_start(slab), size = self.slab_start(slab + 1) - first
        cdef Py_ssize_t start, stop = first + (copy + 1) * size // self.n_copies
        cdef Mesh mesh = self.mesh
        mesh.values += copy * (self.values.shape[0] // self.n_copies)
        for start from first + copy * size // self.n_copies <= start < stop by POINTS_A_BLOCK:
            if not self.team.stopped():
                kernels.deposit(&mesh, &self.points[start, 0], &self.weights[start],
                                min(POINTS_A_BLOCK, stop - start))

    cdef Py_ssize_t slab_start(self, Py_ssize_t slab) noexcept nogil:
        cdef Py_ssize_t middle, low = 0, high = self.points.shape[0]
        while low < high:
            middle = (low + high) // 2
            if ((self.points[middle, 0] - self.mesh.origin[0]) * self.mesh.per_unit[0]
                    < slab * self.mesh.order):
                low = middle + 1
            else:
                high = middle
        return low


cdef class Convolution(Job):
    """Convolves along the first axis and moves it last, so that d passes restore the order."""
    cdef const double[:, ::1] source
    cdef double[:, ::1] target
    cdef const double[::1] kernel
    cdef Py_ssize_t band

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t size = self.source.shape[0], n_lines = self.source.shape[1]
        cdef Py_ssize_t line = index * LINES_A_BLOCK, count = min(LINES_A_BLOCK, n_lines - line)
        cdef Py_ssize_t i, node, first
        for i in range(count * size):
            (&self.target[line, 0])[i] = 0
        for node from 0 <= node < size by STRIP:
            first = max(0, node - self.band)
            kernels.multiply(
                Strided(&self.source[first, line], 1, n_lines),
                Strided(&self.kernel[size + node - first], -1, 1), count,
                min(size, node + STRIP + self.band) - first, min(STRIP, size - node),
                &self.target[line, node], size)

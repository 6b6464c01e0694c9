"""Potentials from the screen's dot products, tile by tile: upper bounds, or close values.

Rows are scaled so that a kernel is 2^(-2 |z - z'|²). A lower bound on that distance gives an upper
bound on the kernel, which is loose only for rows that lie far from the origin.
"""

import numpy as np

from libc.math cimport exp2, ldexp, log2, sqrt

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport kernel_rate
from peakcore._kde.weighted cimport WeightedKDE
from peakcore._metrics.panels cimport Panels
from peakcore._metrics.screening cimport bounding_screen, close_screen, margin, screen_panels
from peakcore._neighbors.traversal cimport Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport GRAIN, MAX_LEAF, KernelTile, Screen, kernels

from peakcore._base.samples import thinned, typical_row
from peakcore._neighbors.search import nearest_rows

cdef double U32 = 2.0 ** -24, U64 = 2.0 ** -53
# The float32 polynomial for 2^x, the rounded weights and a sum of MAX_LEAF terms.
cdef double SUM_ERROR = 8e-6 + (MAX_LEAF + 16) * U32
# Float32 weights are relative to the largest, and no less than this.
cdef double LEAST_WEIGHT = 2.0 ** -60

cdef enum:
    ROUND = 4096
    ROWS_A_PART = 16 * MAX_LEAF
    MOST_PARTS = 256


cdef class Side(Job):
    """One side of a sum, as the screen holds it. Targets have no weights."""
    cdef Panels source
    cdef const double[::1] source_weights
    cdef Screen screen
    cdef double weight_unit
    cdef Buffer buffer
    cdef char* panels
    cdef char* norms
    cdef char* weights
    cdef bint* far  # for each GRAIN rows: whether the margin could double a kernel
    cdef Py_ssize_t n, size

    def __init__(self, Panels source, const double[::1] weights, Tiles tiles, Team team):
        self.source, self.source_weights = source, weights
        self.screen, self.weight_unit = tiles.screen, tiles.weight_unit
        self.n, self.size = round_up(source.n, GRAIN), 4 if tiles.single else 8
        self.buffer = Buffer(self.n * (source.d + 2) * self.size + self.n // GRAIN * sizeof(bint))
        self.norms = <char*>self.buffer.data
        self.weights = self.norms + self.n * self.size
        self.panels = self.weights + self.n * self.size
        self.far = <bint*>(self.panels + self.n * source.d * self.size)
        team.run(self, self.n // GRAIN, costs.copy_rows(self.n, source.d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, start = index * GRAIN, d = self.source.d
        cdef double weight, longest = screen_panels(
            &self.screen, self.source.starting_at(start), GRAIN,
            self.panels + start * d * self.size, self.norms + start * self.size)
        self.far[index] = kernel_error(longest, d, self.screen.single) > 1
        for i in range(start, start + GRAIN):
            weight = 0 if self.source_weights is None else self.source_weights[i] / self.weight_unit
            if self.screen.single:
                (<float*>self.weights)[i] = max(weight, LEAST_WEIGHT) if weight else 0
            else:
                (<double*>self.weights)[i] = weight

    cdef inline KernelTile tile(self, Py_ssize_t start, Py_ssize_t stop,
                                double* sums) noexcept nogil:
        cdef Py_ssize_t i, count = round_up(stop - start, GRAIN)
        cdef bint far = False
        for i in range(start // GRAIN, (start + count) // GRAIN):
            far |= self.far[i]
        return KernelTile(
            panels=self.panels + start * self.source.d * self.size,
            norms=self.norms + start * self.size, weights=self.weights + start * self.size,
            sums=sums, count=count, has_far_rows=far)


cdef inline double kernel_error(double norm, Py_ssize_t d, bint single) noexcept nogil:
    """The share by which rounding may move a kernel between rows of this |z|²."""
    return 4 * margin(d, single) * norm


cdef class Tiles:
    """A KDE's potentials: upper bounds in float32 or float64, or else `close` values."""
    cdef readonly WeightedKDE kde
    cdef readonly bint single, close
    cdef const double[::1] origin, scale
    cdef Screen screen
    cdef double weight_unit
    cdef Side sources

    def __init__(self, WeightedKDE kde, *, bint single=False, bint close=False):
        self.kde, self.single, self.close = kde, single, close
        self.origin, self.scale = typical_row(kde.points), kde.scale * sqrt(kernel_rate() / 2)
        self.weight_unit = kde.weights.max() if single else 1
        if close:
            self.screen = close_screen(&self.origin[0], &self.scale[0], kde.d)
        else:
            self.screen = bounding_screen(&self.origin[0], &self.scale[0], kde.d, single)

    cdef norms_of(self, points, Team team):
        return nearest_rows(points, np.asarray(self.origin)[None], np.asarray(self.scale), team)[1]

    def suit(self, double tolerance, Team team, targets=None):
        """Whether rounding moves the kernels of nine rows in ten by at most this share."""
        rows = np.ascontiguousarray(thinned(self.kde.points if targets is None else targets, 100))
        errors = kernel_error(1, self.kde.d, self.single) * self.norms_of(rows, team)
        return 10 * np.count_nonzero(errors > tolerance) <= len(rows)

    def imprecise(self, targets, double tolerance, double bits, Team team):
        """The targets at which rounding may move a kernel above 2^-bits by more than this share."""
        norms = self.norms_of(targets, team)
        longest = (norms if targets is self.kde.points else self.norms_of(self.kde.points,
                                                                          team)).max()
        # A source that matters is no farther from the origin than the target plus its reach.
        sources = np.minimum((np.sqrt(norms) + sqrt(bits / 2)) ** 2, longest)
        errors = kernel_error(1, self.kde.d, self.single) * np.maximum(norms, sources)
        return np.flatnonzero(errors > tolerance)

    def pair_cost(self):
        return costs.tiled_kernel(self.kde.d, self.single)

    def at_sites(self, double slack, Team team):
        """At every site, visiting each pair once. Pairs of nodes are skipped, and for bounds
        replaced by a bound, when that moves no potential by more than `slack`."""
        self.prepare(team)
        cdef AllPairs job = AllPairs(self, slack, team)
        cdef double cost = self.kde.n * (self.kde.n + <double>GRAIN) * self.pair_cost() / 2
        for job.round in range(job.n_parts):
            team.run(job, job.n_parts, cost / job.n_parts)
        return self.finish(job.totals())

    def at(self, targets, Team team):
        self.prepare(team)
        cdef Crossing job = Crossing()
        totals = np.empty(len(targets))
        job.sources = self.sources
        for first in range(0, len(targets), ROUND):
            batch = targets[first:first + ROUND]
            job.targets = Side(Panels(self.kde.space.on(batch), None, team), None, self, team)
            job.sums = parts = np.zeros((ceil_div(self.sources.n, ROWS_A_PART), job.targets.n))
            team.run(job, len(parts) * ceil_div(job.targets.n, MAX_LEAF),
                     job.targets.n * self.kde.n * self.pair_cost())
            totals[first:first + ROUND] = parts.sum(axis=0)[:len(batch)]
        return self.finish(totals)

    cdef prepare(self, Team team):
        if self.sources is None:
            self.sources = Side(self.kde.panels, self.kde.site_weights, self, team)

    cdef finish(self, sums):
        if not self.close:
            rounding = (self.kde.n / GRAIN + 2 * MAX_LEAF) * U64 + SUM_ERROR * self.single
            sums *= self.weight_unit * (1 + rounding)
            # Terms that underflowed.
            sums += ldexp(self.kde.total_weight + self.kde.n * self.weight_unit,
                          -124 if self.single else -1020)
        return sums


cdef class Crossing(Job):
    """A block is a run of targets against a longer run of sources."""
    cdef Side sources, targets
    cdef double[:, ::1] sums

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t part = index % self.sums.shape[0]
        cdef Py_ssize_t start, first = index // self.sums.shape[0] * MAX_LEAF
        cdef KernelTile b, a = self.targets.tile(first, min(first + MAX_LEAF, self.targets.n),
                                                 &self.sums[part, first])
        cdef Py_ssize_t stop = min((part + 1) * ROWS_A_PART, self.sources.n)
        for start from part * ROWS_A_PART <= start < stop by MAX_LEAF:
            b = self.sources.tile(start, min(start + MAX_LEAF, self.sources.n), NULL)
            kernels.kernel_sums(&a, &b, self.sources.screen.d, self.sources.screen.single)


cdef class AllPairs(Traversal):
    """Round r takes each leaf of subtree a through subtree r - a. No two of its blocks touch the
    same rows, so the sums need no copies and their order is fixed."""
    cdef Tree tree
    cdef Side side
    cdef Team team
    cdef double[::1] sums, node_weights, skipped
    cdef double reach
    cdef Py_ssize_t n_parts, round

    def __init__(self, Tiles tiles, double slack, Team team):
        self.tree, self.side, self.team = tiles.kde.tree, tiles.sources, team
        self.first_leaf, self.n_parts = self.tree.first_leaf, min(tiles.kde.n_leaves, MOST_PARTS)
        self.reach = max(log2(tiles.kde.total_weight / slack) / kernel_rate(), 0)
        self.sums, self.skipped = np.zeros(self.side.n), np.zeros(2 * self.first_leaf + 1)
        if tiles.close:
            self.node_weights = np.zeros(2 * self.first_leaf + 1)
        else:
            self.node_weights = self.tree.node_sums(tiles.kde.site_weights) / tiles.weight_unit

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t other = (self.round + self.n_parts - index) % self.n_parts
        cdef Py_ssize_t a = self.n_parts - 1 + index, b = self.n_parts - 1 + other
        cdef Py_ssize_t leaf, n_leaves = (self.first_leaf + 1) // self.n_parts
        if a > b or (a < b and self.skips(a, b)):
            return
        for leaf in range(self.first_leaf + index * n_leaves,
                          self.first_leaf + (index + 1) * n_leaves):
            if n_leaves > 1 and self.team.stopped():
                return
            self.traverse(&leaf, b)

    cdef bint skips(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double gap = self.tree.gap_to_box(b, &self.tree.lo[a, 0], &self.tree.hi[a, 0])
        if not gap > self.reach:
            return False
        cdef double height = exp2(-kernel_rate() * gap)
        self.skipped[a] += height * self.node_weights[b]
        self.skipped[b] += height * self.node_weights[a]
        return True

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        """Within one subtree, each pair of leaves is left to the earlier."""
        cdef Py_ssize_t leaf = (<Py_ssize_t*>query)[0]
        if self.tree.stop[node] <= self.tree.start[leaf]:
            return True
        return self.skips(leaf, node)

    cdef void base_case(self, void* query, Py_ssize_t other) noexcept nogil:
        cdef Py_ssize_t leaf = (<Py_ssize_t*>query)[0]
        cdef KernelTile a = self.tile(leaf), b = self.tile(other)
        if leaf == other:
            b.sums = NULL
        kernels.kernel_sums(&a, &b, self.tree.d, self.side.screen.single)

    cdef inline KernelTile tile(self, Py_ssize_t leaf) noexcept nogil:
        cdef Py_ssize_t start = self.tree.start[leaf]
        return self.side.tile(start, self.tree.stop[leaf], &self.sums[start])

    cdef totals(self):
        cdef Py_ssize_t node, i
        for node in range(1, self.skipped.shape[0]):
            self.skipped[node] += self.skipped[(node - 1) // 2]
            if node >= self.first_leaf:
                for i in range(self.tree.start[node], self.tree.stop[node]):
                    self.sums[i] += self.skipped[node]
        return np.asarray(self.sums)[:self.tree.stop[0]]

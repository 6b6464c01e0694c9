"""Potentials from the screen's dot products, tile by tile: upper bounds, or close values.

Rows are scaled so that a kernel is 2^(-2 |z - z'|²). A lower bound on that distance gives an upper
bound on the kernel, which is loose only for rows that lie far from the origin.
"""

import numpy as np

from libc.math cimport exp2, ldexp, log2, sqrt
from libc.string cimport memset

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, round_up
from peakcore._base.team cimport Job, Team
from peakcore._kde.sites cimport kernel_rate
from peakcore._kde.weighted cimport WeightedKDE
from peakcore._metrics.panels cimport Panels, packed_at
from peakcore._metrics.screening cimport bounding_screen, close_screen, margin, screen_panels
from peakcore._neighbors.traversal cimport Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport (
    F32_LINE, F64_LINE, GRAIN, MAX_LEAF, KernelTile, Screen, kernels,
)

from peakcore._base.rows import add_parts
from peakcore._base.samples import thinned, typical_row
from peakcore._neighbors.search import nearest_rows

cdef double U32 = 2.0 ** -24, U64 = 2.0 ** -53
# The float32 polynomial for 2^x, the rounded weights and a sum of MAX_LEAF terms.
cdef double SUM_ERROR = 8e-6 + (MAX_LEAF + 16) * U32
# Float32 weights are relative to the largest, and no less than this.
cdef double LEAST_WEIGHT = 2.0 ** -60
# In shorts: the longest row, and the share by which squares shrink to make room for rounding.
cdef double LONGEST = 32000, SHRINKAGE = 0.002

cdef enum:
    MOST_SHIFT = 8
    ROUND = 4096
    ROWS_A_PART = 4 * MAX_LEAF
    MOST_PARTS = 1024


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
    cdef Py_ssize_t n, size, depth

    def __init__(self, Panels source, const double[::1] weights, Tiles tiles, Team team):
        self.source, self.source_weights, self.depth = source, weights, tiles.depth
        self.screen, self.weight_unit = tiles.screen, tiles.weight_unit
        self.n, self.size = round_up(source.n, GRAIN), 4 if tiles.single else 8
        self.buffer = Buffer(self.n * (self.depth + 2) * self.size + self.n // GRAIN * sizeof(bint))
        self.norms = <char*>self.buffer.data
        self.weights = self.norms + self.n * self.size
        self.panels = self.weights + self.n * self.size
        self.far = <bint*>(self.panels + self.n * self.depth * self.size)
        team.run(self, self.n // GRAIN, costs.copy_rows(self.n, source.d))

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t start = index * GRAIN, d = self.source.d
        cdef double longest = screen_panels(
            &self.screen, self.source.starting_at(start), GRAIN,
            self.panels + start * d * self.size, self.norms + start * self.size)
        self.far[index] = kernel_error(longest, d, self.screen.single) > 1
        self.copy_weights(start)

    cdef void copy_weights(self, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t i
        cdef double weight
        for i in range(start, start + GRAIN):
            weight = 0 if self.source_weights is None else self.source_weights[i] / self.weight_unit
            if self.size == 4:
                (<float*>self.weights)[i] = max(weight, LEAST_WEIGHT) if weight else 0
            else:
                (<double*>self.weights)[i] = weight

    cdef void add_sums(self, const KernelTile* a, const KernelTile* b) noexcept nogil:
        kernels.kernel_sums(a, b, self.depth, self.screen.single)

    cdef inline KernelTile tile(self, Py_ssize_t start, Py_ssize_t stop,
                                double* sums) noexcept nogil:
        cdef Py_ssize_t i, count = round_up(stop - start, GRAIN)
        cdef bint far = False
        for i in range(start // GRAIN, (start + count) // GRAIN):
            far |= self.far[i]
        return KernelTile(
            panels=self.panels + start * self.depth * self.size,
            norms=self.norms + start * self.size, weights=self.weights + start * self.size,
            sums=sums, count=count, has_far_rows=far)


cdef class IntegerSide(Side):
    """In shorts of one step for all rows, so that their products add up to exponents.

    A row z, in steps, is shrunk by √(1 - η) and drawn in to the length LONGEST, which moves no two
    rows apart. Rounding it to q then moves it by at most √d / 2, so |q - q'|² ≤ |z - z'|² + d / η.
    `IntegerTiles.excess` makes up for the last term."""
    cdef int shift

    def __init__(self, Panels source, const double[::1] weights, IntegerTiles tiles, Team team):
        self.shift, self.scratch_bytes = tiles.shift, GRAIN * source.d * sizeof(double)
        Side.__init__(self, source, weights, tiles, team)

    cdef void add_sums(self, const KernelTile* a, const KernelTile* b) noexcept nogil:
        kernels.kernel_bounds(a, b, self.depth, self.shift)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t i, j, start = index * GRAIN, d = self.source.d
        cdef double[GRAIN] lengths
        cdef double* z = <double*>scratch
        cdef short* codes = <short*>self.panels + 2 * start * self.depth
        cdef double factor, unit = sqrt(1 - SHRINKAGE) / step_of(self.shift)
        cdef int code, square
        # The screen gives -2z, in float64 panels.
        screen_panels(&self.screen, self.source.starting_at(start), GRAIN, z, lengths)
        memset(codes, 0, 4 * GRAIN * self.depth)
        for i in range(GRAIN):
            factor, square = min(unit, LONGEST / sqrt(lengths[i])) / -2, 0
            for j in range(d):
                code = <int>(z[packed_at(i, d, F64_LINE) + j * F64_LINE] * factor + 32768.5) - 32768
                codes[2 * (packed_at(i, self.depth, F32_LINE) + j // 2 * F32_LINE) + j % 2] = code
                square += code * code
            # Each side brings half of the exponent's bias.
            (<int*>self.norms)[start + i] = (127 << 22 - self.shift) - square // 2
        self.far[index] = False
        self.copy_weights(start)


cdef inline double step_of(int shift) noexcept nogil:
    """Half a squared step is one unit of an exponent with 23 - shift bits of fraction."""
    return exp2((shift - 25) / 2.0)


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
    cdef Py_ssize_t depth
    cdef Side sources

    def __init__(self, WeightedKDE kde, *, bint single=False, bint close=False):
        self.kde, self.single, self.close, self.depth = kde, single, close, kde.d
        self.origin, self.scale = typical_row(kde.points), kde.scale * sqrt(kernel_rate() / 2)
        self.weight_unit = kde.weights.max() if single else 1
        if close:
            self.screen = close_screen(&self.origin[0], &self.scale[0], kde.d)
        else:
            self.screen = bounding_screen(&self.origin[0], &self.scale[0], kde.d, single)

    def take_chances(self):
        """Allow for roundings that partly cancel, as they do, instead of for the worst case."""
        self.screen.shrink = 1 - margin(<Py_ssize_t>sqrt(self.kde.d), self.single) / 2
        return self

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
            job.targets = self.side(Panels(self.kde.space.on(batch), None, team), None, team)
            n_parts = min(ceil_div(self.sources.n, ROWS_A_PART),
                          ceil_div(MOST_PARTS * MAX_LEAF // 2, job.targets.n))
            job.sums = parts = np.zeros((n_parts, job.targets.n))
            team.run(job, len(parts) * ceil_div(job.targets.n, MAX_LEAF),
                     job.targets.n * self.kde.n * self.pair_cost())
            totals[first:first + ROUND] = add_parts(parts, team)[:len(batch)]
        return self.finish(totals)

    cdef prepare(self, Team team):
        if self.sources is None:
            self.sources = self.side(self.kde.panels, self.kde.site_weights, team)

    cdef Side side(self, Panels panels, const double[::1] weights, Team team):
        return Side(panels, weights, self, team)

    cdef finish(self, sums):
        if not self.close:
            rounding = (self.kde.n / GRAIN + 2 * MAX_LEAF) * U64 + SUM_ERROR * self.single
            sums *= self.weight_unit * (1 + rounding)
            # Terms that underflowed.
            sums += ldexp(self.kde.total_weight + self.kde.n * self.weight_unit,
                          -124 if self.single else -1020)
        return sums


cdef class IntegerTiles(Tiles):
    """Upper bounds at twice the speed of float32, but about 5 % too high."""
    cdef int shift
    cdef double excess
    cdef readonly bint are_close

    def __init__(self, WeightedKDE kde, Team team):
        Tiles.__init__(self, kde, single=True)
        self.screen = close_screen(&self.origin[0], &self.scale[0], kde.d)
        self.depth = ceil_div(kde.d, 2)
        # The finest step at which hardly a row is drawn in.
        norms = np.sort(self.norms_of(np.ascontiguousarray(thinned(kde.points, 256)), team))
        while self.shift < MOST_SHIFT and (LONGEST * step_of(self.shift)) ** 2 < (
                2 * norms[len(norms) * 99 // 100]):
            self.shift += 1
        self.excess = exp2(min(2 * kde.d * step_of(self.shift) ** 2 / SHRINKAGE, 100))
        self.are_close = kernels.fast_bytes and self.shift < MOST_SHIFT and self.excess < 1.02

    def pair_cost(self):
        return costs.tiled_kernel(self.kde.d, True) / 2

    cdef Side side(self, Panels panels, const double[::1] weights, Team team):
        return IntegerSide(panels, weights, self, team)

    cdef finish(self, sums):
        return Tiles.finish(self, sums) * self.excess


cdef class Crossing(Job):
    """A block is a run of targets against a longer run of sources."""
    cdef Side sources, targets
    cdef double[:, ::1] sums

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        cdef Py_ssize_t part = index % self.sums.shape[0]
        cdef Py_ssize_t start, first = index // self.sums.shape[0] * MAX_LEAF
        cdef KernelTile b, a = self.targets.tile(first, min(first + MAX_LEAF, self.targets.n),
                                                 &self.sums[part, first])
        cdef Py_ssize_t leaf, n_leaves = ceil_div(self.sources.n, MAX_LEAF)
        for leaf in range(part * n_leaves // self.sums.shape[0],
                          (part + 1) * n_leaves // self.sums.shape[0]):
            start = leaf * MAX_LEAF
            b = self.sources.tile(start, min(start + MAX_LEAF, self.sources.n), NULL)
            self.sources.add_sums(&a, &b)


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
        cdef Py_ssize_t first, start = self.tree.start[other], stop = self.tree.stop[other]
        if leaf != other:
            self.add(self.tree.start[leaf], self.tree.stop[leaf], start, stop)
            return
        for first from start <= first < stop by GRAIN:
            self.add(first, first + GRAIN, first, first + GRAIN)
            if first + GRAIN < stop:
                self.add(first, first + GRAIN, first + GRAIN, stop)

    cdef inline void add(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t other_start,
                         Py_ssize_t other_stop) noexcept nogil:
        cdef KernelTile a = self.side.tile(start, stop, &self.sums[start])
        cdef KernelTile b = self.side.tile(other_start, other_stop, &self.sums[other_start])
        if start == other_start:
            b.sums = NULL
        self.side.add_sums(&a, &b)

    cdef totals(self):
        cdef Py_ssize_t node, i
        for node in range(1, self.skipped.shape[0]):
            self.skipped[node] += self.skipped[(node - 1) // 2]
            if node >= self.first_leaf:
                for i in range(self.tree.start[node], self.tree.stop[node]):
                    self.sums[i] += self.skipped[node]
        return np.asarray(self.sums)[:self.tree.stop[0]]

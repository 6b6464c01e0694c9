"""The tree of median splits behind the Ptree and every spatial search."""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memcmp

from peakcore._base cimport costs
from peakcore._base.matrix cimport Buffer, ceil_div, view_of
from peakcore._base.team cimport Job, Team
from peakcore._neighbors.medians cimport CHUNK, Cut, Workspace, halve, halve_all
from peakcore._simd.dispatch cimport kernels

from peakcore._base.slices import counting
from peakcore._neighbors.extent import extents

cdef enum:
    # Among so many nodes, or of so few rows, one block builds a whole subtree while it is in cache.
    MANY_NODES = 256
    FEW_ROWS = 1024
    # A search tree judges a node's widths by this many rows, and merges exact boxes upwards.
    SAMPLE = 96


cdef class Tree(Job):
    """Splits `rows` of X in halves, `depth` times; rows of equal key go left in the order given.

    With a `scale`, a node splits on its widest scaled range, at a multiple of `grain` rows.
    Without one it follows the paper's rule, and leaves get no boxes.
    """

    def __init__(self, X, rows, Py_ssize_t depth, scale, Py_ssize_t grain, Team team):
        cdef Py_ssize_t level, n = len(rows), n_nodes = (<Py_ssize_t>2 << depth) - 1
        self.d = X.shape[1]
        self.depth, self.first_leaf, self.grain = depth, n_nodes // 2, grain
        self.order, self.by_paper, self.scale = rows, scale is None, scale
        self.start, self.stop = np.zeros(n_nodes, np.intp), np.full(n_nodes, n, np.intp)
        self.split_dims = np.empty(self.first_leaf, np.intp)
        self.split_values = np.empty(self.first_leaf)
        self.lo = np.empty((self.first_leaf if self.by_paper else n_nodes, self.d))
        self.hi = np.empty_like(self.lo)
        cdef Buffer room = Buffer(2 * n * sizeof(double))
        self.work = Workspace(view_of(X), NULL, <double*>room.data, <double*>room.data + n)
        if n:
            self.work.order = &self.order[0]
        while (self.subtree_level < depth and 1 << self.subtree_level < MANY_NODES
               and n >> self.subtree_level > FEW_ROWS):
            self.subtree_level += 1
        for level in range(self.subtree_level + 1):
            self.level = level
            if level < self.subtree_level and n >> level > 4 * CHUNK:
                self.split_level(X, team)
            else:
                n_levels = 1 if level < self.subtree_level else depth + 1 - level
                team.run(self, 1 << level, n_levels * costs.tree_level(n, self.d))
        if not self.by_paper:
            self.merge_boxes()

    def filled_leaves(self):
        sizes = np.subtract(self.stop, self.start)[self.first_leaf:]
        return self.first_leaf + np.flatnonzero(sizes)

    def node_sums(self, const double[::1] values):
        """Of a value for each place, or of ones for None."""
        found = np.subtract(self.stop, self.start, dtype=np.float64)
        if values is None:
            return found
        cdef double[::1] sums = found
        cdef Py_ssize_t node, i
        for node in range(2 * self.first_leaf, -1, -1):
            if node < self.first_leaf:
                sums[node] = sums[2 * node + 1] + sums[2 * node + 2]
                continue
            sums[node] = 0
            for i in range(self.start[node], self.stop[node]):
                sums[node] += values[i]
        return found

    def node_extremes(self, const double[::1] values, bint greatest):
        """The least or the greatest value of the places under each node."""
        cdef double sign = 1 - 2 * greatest, least
        cdef double[::1] found = np.empty(2 * self.first_leaf + 1)
        cdef Py_ssize_t node, i
        for node in range(2 * self.first_leaf, -1, -1):
            least = INFINITY
            if node < self.first_leaf:
                least = min(sign * found[2 * node + 1], sign * found[2 * node + 2])
            else:
                for i in range(self.start[node], self.stop[node]):
                    least = min(least, sign * values[i])
            found[node] = sign * least
        return found.base

    cdef void merge_boxes(self) noexcept:
        cdef Py_ssize_t node, j
        for node in range(self.first_leaf - 1, -1, -1):
            for j in range(self.d):
                self.lo[node, j] = min(self.lo[2 * node + 1, j], self.lo[2 * node + 2, j])
                self.hi[node, j] = max(self.hi[2 * node + 1, j], self.hi[2 * node + 2, j])

    cdef split_level(self, X, Team team):
        """All its nodes at once, with many blocks for each."""
        cdef Py_ssize_t i, count = 1 << self.level, first = count - 1
        cdef Buffer buffer = Buffer(count * sizeof(Cut))
        cdef Cut* cuts = <Cut*>buffer.data
        nodes = slice(first, first + count)
        if self.by_paper:
            edges = np.append(np.asarray(self.start)[nodes], self.stop[0])
            np.asarray(self.lo)[nodes], np.asarray(self.hi)[nodes] = extents(X, self.order, edges,
                                                                             team)
        for i in range(count):
            cuts[i] = self.cut_of(first + i, self.level)
        halve_all(&self.work, cuts, count, team)
        for i in range(count):
            self.record(first + i, cuts + i)

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        self.grow((1 << self.level) - 1 + index, self.level)

    cdef void grow(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil:
        cdef Py_ssize_t j, count = self.stop[node] - self.start[node]
        cdef Cut cut
        cdef bint is_point
        if not count:  # An empty box is infinitely far from everything.
            for j in range(self.d):
                self.lo[node, j], self.hi[node, j] = INFINITY, -INFINITY
        elif (level < self.depth) == self.by_paper:
            is_point = self.by_paper and node and not memcmp(
                &self.lo[(node - 1) // 2, 0], &self.hi[(node - 1) // 2, 0], self.d * sizeof(double))
            kernels.box(&self.work.X, &self.order[self.start[node]], 1 if is_point else count,
                        &self.lo[node, 0], &self.hi[node, 0])
        if level == self.depth:
            return
        if count > self.grain:
            cut = self.cut_of(node, level)
            self.divide(&cut)
            self.record(node, &cut)
        else:
            self.split_dims[node], self.split_values[node] = 0, INFINITY
            self.start[2 * node + 1] = self.start[node]
            self.stop[2 * node + 1] = self.start[2 * node + 2] = self.stop[node]
            self.stop[2 * node + 2] = self.stop[node]
        if level >= self.subtree_level:
            self.grow(2 * node + 1, level + 1)
            self.grow(2 * node + 2, level + 1)

    cdef Py_ssize_t paper_column(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil:
        """The widest column not yet used on the path or, once all are, the relatively widest."""
        cdef Py_ssize_t j, above, best = 0
        cdef double width, widest = -1
        if node == 0:
            for j in range(self.d):
                self.n_varying += self.hi[0, j] > self.lo[0, j]
        for j in range(self.d):
            if self.hi[0, j] == self.lo[0, j]:
                continue
            width = self.hi[node, j] - self.lo[node, j]
            if level >= self.n_varying:
                width /= self.hi[0, j] - self.lo[0, j]
            elif width > widest:
                above = node
                while above:
                    above = (above - 1) // 2
                    if self.split_dims[above] == j:
                        width = -1
            if width > widest:
                best, widest = j, width
        return best

    cdef Py_ssize_t widest_column(self, Py_ssize_t node) noexcept nogil:
        cdef Py_ssize_t j, best = 0
        cdef double width, widest = -1
        cdef Py_ssize_t[SAMPLE] sample
        cdef Py_ssize_t start = self.start[node], count = self.stop[node] - start
        for j in range(SAMPLE):
            sample[j] = self.order[start + (2 * j + 1) * count // (2 * SAMPLE)]
        kernels.box(&self.work.X, sample, SAMPLE, &self.lo[node, 0], &self.hi[node, 0])
        for j in range(self.d):
            width = (self.hi[node, j] - self.lo[node, j]) * self.scale[j]
            if width > widest:
                best, widest = j, width
        return best

    cdef void divide(self, Cut* cut) noexcept nogil:
        halve(&self.work, cut)

    cdef Cut cut_of(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil:
        cdef Py_ssize_t n_grains = ceil_div(self.stop[node] - self.start[node], self.grain)
        cdef Py_ssize_t column = (self.paper_column(node, level) if self.by_paper
                                  else self.widest_column(node))
        return Cut(self.start[node], self.stop[node], ceil_div(n_grains, 2) * self.grain, column, 0)

    cdef void record(self, Py_ssize_t node, const Cut* cut) noexcept nogil:
        self.split_dims[node], self.split_values[node] = cut.column, cut.median
        self.start[2 * node + 1], self.stop[2 * node + 2] = cut.start, cut.stop
        self.stop[2 * node + 1] = self.start[2 * node + 2] = cut.start + cut.n_left


cdef class Runs(Tree):
    """Leaves the rows in their order, and only puts boxes around runs of them."""

    cdef split_level(self, X, Team team):
        team.run(self, 1 << self.level, 0)

    cdef Py_ssize_t widest_column(self, Py_ssize_t node) noexcept nogil:
        return 0

    cdef void divide(self, Cut* cut) noexcept nogil:
        pass


def search_tree(X, scale, Py_ssize_t grain, Team team):
    """A tree on all rows of X whose leaves hold up to four times `grain` of them."""
    depth = (ceil_div(len(X), 4 * grain) - 1).bit_length()
    return Tree(X, counting(len(X), team), depth, scale, grain, team)

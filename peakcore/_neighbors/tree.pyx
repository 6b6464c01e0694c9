"""The tree of median splits behind the Ptree and every spatial search."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from peakcore._base cimport costs
from peakcore._base.matrix cimport MatrixView, ceil_div, view_of, value
from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport kernels

cdef enum:
    # From this level down, one block builds a whole subtree while its rows are in cache.
    SUBTREE_LEVEL = 6
    # A search tree judges a node's widths by this many rows, and merges exact boxes upwards.
    SAMPLE = 96
    GUIDES = 64


cdef double select(const double* keys, Py_ssize_t count, Py_ssize_t rank, double* spare,
                   Py_ssize_t* n_less) noexcept nogil:
    """The key of this rank, and how many are less: a quickselect that never branches on a key."""
    cdef uint64_t state = count
    cdef Py_ssize_t i, below, above, kept
    cdef double pivot, key
    cdef double[3] sample
    cdef double[GUIDES] guides
    cdef int guided = 1
    n_less[0] = 0
    while True:
        for i in range(3):
            state = state * 6364136223846793005ULL + 1442695040888963407ULL
            sample[i] = keys[(state >> 24) % <uint64_t>count]
        pivot = max(min(sample[0], sample[1]), min(max(sample[0], sample[1]), sample[2]))
        if count > 16 * GUIDES:
            # A pivot just past the rank, towards the longer side, leaves the least to search.
            for i in range(GUIDES):
                guides[i] = keys[i * (count // GUIDES)]
            i = rank * GUIDES // count + (2 if 2 * rank < count else -2)
            pivot = select(guides, GUIDES, i, guides, &below) if guided else pivot
            guided = (guided + 1) % 4  # Every fourth pivot is random, whatever the order of keys.
        below = above = kept = 0
        for i in range(count):
            below += keys[i] < pivot
            above += keys[i] > pivot
        if rank < below:
            for i in range(count):
                key = spare[kept] = keys[i]
                kept += key < pivot
        elif rank >= count - above:
            for i in range(count):
                key = spare[kept] = keys[i]
                kept += key > pivot
            rank -= count - above
            n_less[0] += count - above
        else:
            n_less[0] += below
            return pivot
        keys, count = spare, kept


cdef class Tree(Job):
    """Splits `rows` of X in halves, `depth` times; rows of equal key go left in the order given.

    With a `scale`, a node splits on its widest scaled range, at a multiple of `grain` rows.
    Without one it follows the paper's rule, and leaves get no boxes.
    """

    def __init__(self, X, rows, Py_ssize_t depth, scale, Py_ssize_t grain, Team team):
        cdef Py_ssize_t level, n = len(rows), n_nodes = (<Py_ssize_t>2 << depth) - 1
        self.X, self.d, self.team = view_of(X), X.shape[1], team
        self.depth, self.first_leaf, self.grain = depth, n_nodes // 2, grain
        self.order, self.by_paper, self.scale = rows, scale is None, scale
        self.start, self.stop = np.zeros(n_nodes, np.intp), np.full(n_nodes, n, np.intp)
        self.split_dims = np.empty(self.first_leaf, np.intp)
        self.split_values = np.empty(self.first_leaf)
        self.lo = np.empty((self.first_leaf if self.by_paper else n_nodes, self.d))
        self.hi = np.empty_like(self.lo)
        self.keys, self.spare = np.empty(n), np.empty(n)
        for level in range(min(depth, SUBTREE_LEVEL) + 1):
            self.level = level
            n_levels = 1 if level < SUBTREE_LEVEL else depth + 1 - level
            team.run(self, 1 << level, n_levels * costs.tree_level(n, self.d))
        self.keys = self.spare = self.team = None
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

    cdef void merge_boxes(self) noexcept:
        cdef Py_ssize_t node, j
        for node in range(self.first_leaf - 1, -1, -1):
            for j in range(self.d):
                self.lo[node, j] = min(self.lo[2 * node + 1, j], self.lo[2 * node + 2, j])
                self.hi[node, j] = max(self.hi[2 * node + 1, j], self.hi[2 * node + 2, j])

    cdef void block(self, Py_ssize_t index, char* scratch) noexcept nogil:
        self.grow((1 << self.level) - 1 + index, self.level)

    cdef void grow(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil:
        cdef Py_ssize_t j, count = self.stop[node] - self.start[node]
        if not count:  # An empty box is infinitely far from everything.
            for j in range(self.d):
                self.lo[node, j], self.hi[node, j] = INFINITY, -INFINITY
        elif (level < self.depth) == self.by_paper:
            kernels.box(&self.X, &self.order[self.start[node]], count, &self.lo[node, 0],
                        &self.hi[node, 0])
        if level == self.depth:
            return
        if count > self.grain:
            self.split(node, self.paper_column(node, level) if self.by_paper
                       else self.widest_column(node))
        else:
            self.split_dims[node], self.split_values[node] = 0, INFINITY
            self.start[2 * node + 1] = self.start[node]
            self.stop[2 * node + 1] = self.start[2 * node + 2] = self.stop[node]
            self.stop[2 * node + 2] = self.stop[node]
        if level >= SUBTREE_LEVEL:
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
        kernels.box(&self.X, sample, SAMPLE, &self.lo[node, 0], &self.hi[node, 0])
        for j in range(self.d):
            width = (self.hi[node, j] - self.lo[node, j]) * self.scale[j]
            if width > widest:
                best, widest = j, width
        return best

    cdef void split(self, Py_ssize_t node, Py_ssize_t column) noexcept nogil:
        cdef MatrixView X = self.X
        cdef Py_ssize_t start = self.start[node], count = self.stop[node] - start
        cdef Py_ssize_t n_left = ceil_div(ceil_div(count, self.grain), 2) * self.grain
        cdef Py_ssize_t* rows = &self.order[start]
        cdef double* keys = &self.keys[start]
        cdef Py_ssize_t i, n_less, left = 0, goes_left, tied
        for i in range(count):
            keys[i] = value(&X, rows[i], column)
        cdef double median = select(keys, count, n_left - 1, &self.spare[start], &n_less)
        cdef Py_ssize_t* right = <Py_ssize_t*>&self.spare[start]
        cdef Py_ssize_t ties_left = n_left - n_less
        for i in range(count):
            tied = keys[i] == median
            goes_left = (keys[i] < median) | (tied & (ties_left > 0))
            ties_left -= tied
            rows[left] = right[i - left] = rows[i]
            left += goes_left
        memcpy(rows + n_left, right, (count - n_left) * sizeof(Py_ssize_t))
        self.split_dims[node], self.split_values[node] = column, median
        self.start[2 * node + 1], self.stop[2 * node + 2] = start, start + count
        self.stop[2 * node + 1] = self.start[2 * node + 2] = start + n_left


def search_tree(X, scale, Py_ssize_t grain, Team team):
    """A tree on all rows of X whose leaves hold up to four times `grain` of them."""
    depth = (ceil_div(len(X), 4 * grain) - 1).bit_length()
    return Tree(X, np.arange(len(X)), depth, scale, grain, team)

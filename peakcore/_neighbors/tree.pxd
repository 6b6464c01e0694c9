from peakcore._base.team cimport Job, Team
from peakcore._neighbors.medians cimport Cut, Workspace
from peakcore._simd.dispatch cimport kernels


# A full binary tree in heap order: node i has children 2i + 1 and 2i + 2, and holds the rows
# order[start[i]:stop[i]], which keep the order they were given in and lie in the box lo[i], hi[i].
cdef class Tree(Job):
    cdef readonly Py_ssize_t depth, first_leaf, d
    cdef readonly Py_ssize_t[::1] order, start, stop, split_dims
    cdef readonly double[::1] split_values
    cdef readonly double[:, ::1] lo, hi
    cdef const double[::1] scale

    cdef Workspace work
    cdef Py_ssize_t grain, level, subtree_level, n_varying
    cdef bint by_paper

    cdef split_level(self, X, Team team)
    cdef void merge_boxes(self) noexcept
    cdef void grow(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil
    cdef Py_ssize_t paper_column(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil
    cdef Py_ssize_t widest_column(self, Py_ssize_t node) noexcept nogil
    cdef void divide(self, Cut* cut) noexcept nogil
    cdef Cut cut_of(self, Py_ssize_t node, Py_ssize_t level) noexcept nogil
    cdef void record(self, Py_ssize_t node, const Cut* cut) noexcept nogil

    # The scaled squared distance from a node's box to another box, or to a point.
    cdef inline double gap_to_box(self, Py_ssize_t node, const double* lo,
                                  const double* hi) noexcept nogil:
        return kernels.gap(&self.lo[node, 0], &self.hi[node, 0], lo, hi, &self.scale[0], self.d)

    cdef inline double gap_to(self, Py_ssize_t node, const double* point) noexcept nogil:
        return self.gap_to_box(node, point, point)

    cdef inline Py_ssize_t leaf_of(self, const double* point) noexcept nogil:
        cdef Py_ssize_t node = 0
        while node < self.first_leaf:
            node = 2 * node + 1 + (point[self.split_dims[node]] > self.split_values[node])
        return node

from peakcore._base.matrix cimport leading_zeros
from peakcore._base.team cimport Job

cdef enum:
    MOST_LEVELS = 40


# Of a full binary tree in heap order. A search defines the prune rule and the base case, and keeps
# each thread's state in a `query`.
cdef class Traversal(Job):
    cdef Py_ssize_t first_leaf

    cdef void traverse(self, void* query, Py_ssize_t node) noexcept nogil

    # Whether nothing under the node needs a visit.
    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil
    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil
    # Optional: whether to visit the right child first, and what to do once both are visited.
    cdef bint right_first(self, void* query, Py_ssize_t node) noexcept nogil
    cdef void leave(self, void* query, Py_ssize_t node) noexcept nogil


cdef inline int level_of(Py_ssize_t node) noexcept nogil:
    return 63 - leading_zeros(node + 1)

"""The one depth-first walk of a tree."""

from peakcore._base.team cimport Job


cdef class Traversal(Job):
    cdef void traverse(self, void* query, Py_ssize_t node) noexcept nogil:
        if self.prune(query, node):
            return
        if node >= self.first_leaf:
            self.base_case(query, node)
            return
        cdef bint right = self.right_first(query, node)
        self.traverse(query, 2 * node + 1 + right)
        self.traverse(query, 2 * node + 2 - right)
        self.leave(query, node)

    cdef bint prune(self, void* query, Py_ssize_t node) noexcept nogil:
        return False

    cdef void base_case(self, void* query, Py_ssize_t leaf) noexcept nogil:
        pass

    cdef bint right_first(self, void* query, Py_ssize_t node) noexcept nogil:
        return False

    cdef void leave(self, void* query, Py_ssize_t node) noexcept nogil:
        pass

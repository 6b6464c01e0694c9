# Disjoint sets, as a forest of parents.

cdef inline Py_ssize_t root_of(Py_ssize_t* parents, Py_ssize_t node) noexcept nogil:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node

# Each edge is listed at both its ends. A node's volume includes the edges within it.
cdef class Graph:
    cdef readonly Py_ssize_t n
    cdef Py_ssize_t[::1] starts
    cdef int[::1] targets
    cdef float[::1] weights
    cdef double[::1] volumes  # They sum to 1.

    cdef allocate(self, Py_ssize_t n, Py_ssize_t n_edges)
    cdef void append(self, Py_ssize_t node, Py_ssize_t other, float weight) noexcept nogil


# Sums of positive weights by cluster, and the clusters that have any. It lies in scratch memory, so
# each sum must be cleared before it is added to.
cdef struct Links:
    double* sums
    int* seen
    Py_ssize_t count


cdef inline Py_ssize_t links_bytes(Py_ssize_t n) noexcept nogil:
    return n * sizeof(double) + (n + 1) * sizeof(int)


cdef inline Links links_in(char* scratch, Py_ssize_t n) noexcept nogil:
    return Links(<double*>scratch, <int*>(scratch + n * sizeof(double)), 0)


cdef inline void add_link(Links* links, Py_ssize_t cluster, double weight) noexcept nogil:
    links.seen[links.count] = cluster
    links.count += links.sums[cluster] == 0
    links.sums[cluster] += weight + 1e-300

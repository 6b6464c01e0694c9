from libc.limits cimport INT_MAX

# Row i has the entries from starts[i] to stops[i], in order of column.
cdef struct SparseView:
    const Py_ssize_t* starts
    const Py_ssize_t* stops
    const int* columns
    const double* values

# Two rows side by side. x and y are their values in the column that `advance` last came to.
cdef struct Merge:
    const SparseView* a
    const SparseView* b
    Py_ssize_t i, i_stop, j, j_stop
    double x, y


cdef class SparseRows:
    cdef readonly object starts, columns, values, shape
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t n, d
    cdef SparseView view


cdef SparseRows transposed(const SparseView* rows, Py_ssize_t n, Py_ssize_t d)


cdef inline Merge merge_of(const SparseView* a, Py_ssize_t row, const SparseView* b,
                           Py_ssize_t other) noexcept nogil:
    return Merge(a, b, a.starts[row], a.stops[row], b.starts[other], b.stops[other], 0, 0)


cdef inline bint advance(Merge* merge) noexcept nogil:
    """To the next column in which either row has an entry, if there is one."""
    cdef int left = merge.a.columns[merge.i] if merge.i < merge.i_stop else INT_MAX
    cdef int right = merge.b.columns[merge.j] if merge.j < merge.j_stop else INT_MAX
    if left == right == INT_MAX:
        return False
    merge.x = merge.a.values[merge.i] if left <= right else 0
    merge.y = merge.b.values[merge.j] if right <= left else 0
    merge.i, merge.j = merge.i + (left <= right), merge.j + (right <= left)
    return True


cdef inline double merged_square(const SparseView* a, Py_ssize_t row, const SparseView* b,
                                 Py_ssize_t other) noexcept nogil:
    cdef Merge merge = merge_of(a, row, b, other)
    cdef double total = 0
    while advance(&merge):
        total += (merge.x - merge.y) * (merge.x - merge.y)
    return total


cdef inline double square_of(const SparseView* rows, Py_ssize_t row) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t at
    for at in range(rows.starts[row], rows.stops[row]):
        total += rows.values[at] * rows.values[at]
    return total

# A C-ordered matrix of float32 or float64. Float32 input is read as it is, never copied whole.
cdef struct Rows:
    const void* data
    Py_ssize_t n, d
    bint single

cdef Rows rows_of(object array) except *
cdef void* address(object array) except? NULL


cdef inline double value(const Rows* X, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    if X.single:
        return (<const float*>X.data)[i * X.d + j]
    return (<const double*>X.data)[i * X.d + j]


cdef inline void copy_row(const Rows* X, Py_ssize_t i, double* out) noexcept nogil:
    cdef Rows local = X[0]
    cdef Py_ssize_t j
    for j in range(local.d):
        out[j] = value(&local, i, j)


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return ceil_div(a, b) * b

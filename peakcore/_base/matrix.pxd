# A C-ordered matrix of float32 or float64. Float32 input is read as it is, never copied whole.
cdef struct MatrixView:
    const void* data
    Py_ssize_t n, d
    bint single

# The caller keeps the array alive.
cdef MatrixView view_of(object array) except *


# Working memory that NumPy owns. It starts on a cache line, so that no vector straddles two.
cdef class Buffer:
    cdef object array
    cdef void* data


cdef inline double value(const MatrixView* X, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    if X.single:
        return (<const float*>X.data)[i * X.d + j]
    return (<const double*>X.data)[i * X.d + j]


cdef inline void copy_row(const MatrixView* X, Py_ssize_t i, double* out) noexcept nogil:
    cdef MatrixView local = X[0]
    cdef Py_ssize_t j
    for j in range(local.d):
        out[j] = value(&local, i, j)


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return ceil_div(a, b) * b


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(unsigned long long bits)
    int leading_zeros "__builtin_clzll"(unsigned long long bits)
    void prefetch "__builtin_prefetch"(const void* address)


cdef inline void prefetch_row(const MatrixView* X, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t at, size = X.d * (4 if X.single else 8)
    for at from 0 <= at < size by 64:
        prefetch(<const char*>X.data + i * size + at)

from peakcore._base.rows cimport Rows
from peakcore._simd.dispatch cimport Measure

cdef enum:
    STRIP = 32  # the most rows that one call measures

# EXACT distances are the ones that `distances` returns. CLOSE ones are within about 1e-13 of them,
# and ROUGH ones are lower bounds. A space may always give more precision than was asked for.
cdef enum Precision:
    EXACT, CLOSE, ROUGH

# Some rows of a space, ready to be measured against others.
cdef struct Probe:
    Py_ssize_t count, width
    Precision precision
    double* out  # STRIP × width, from the last measurement
    double* panels
    double* rows
    double* origin
    double* factors
    void* centred
    void* offsets


cdef class Space:
    cdef readonly object points, traits, scale, matrix
    cdef readonly Py_ssize_t n
    # Whether the triangle inequality holds.
    cdef readonly bint triangular
    cdef Rows X
    cdef Measure measure

    cdef Py_ssize_t probe_bytes(self, Py_ssize_t count) noexcept nogil
    # Aim at `count` rows, listed or else counted from `start`.
    cdef Probe probe(self, const Py_ssize_t* rows, Py_ssize_t start, Py_ssize_t count,
                     Precision precision, char* scratch) noexcept nogil
    # probe.out[i * probe.width + j] is from row start + rows[i], or start + i, to the probe's j-th.
    cdef void strip(self, const Probe* probe, const int* rows, Py_ssize_t start,
                    int count) noexcept nogil
    # Measure the i-th row of the last strip again, exactly.
    cdef void make_exact(self, const Probe* probe, Py_ssize_t row, int i) noexcept nogil
    cdef bint has_dots(self) noexcept nogil
    cdef double pair_cost(self, Precision precision) noexcept nogil

    cdef inline const double* row(self, Py_ssize_t i) noexcept nogil:
        return <const double*>self.X.data + i * self.X.d

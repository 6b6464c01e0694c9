# Screening in integers.
#
# A screened row z (see `screening.pxd`) is rounded to ẑ, a whole number of its own steps in each
# column. Its `error` is at least |z - ẑ|, so by the triangle inequality |z - z'| lies within the
# two errors of |ẑ - ẑ'|. A row that may have been clipped has an infinite error.
#
# The product of two codes is exact. From it, |ẑ - ẑ'|² takes a few float32 operations, which err by
# under 8uN, where u is the unit roundoff and N = |ẑ|² + |ẑ'|². Each norm is shrunk by 16u, so the
# computed square L is a lower bound. With N ≤ 3 |ẑ|² + 2 |ẑ - ẑ'|², the true square is at most
# (L + 72u |ẑ|²) / (1 - 48u). The errors hold 6u |z| more, for the bounds' own rounding.

from libc.math cimport sqrt, sqrtf

from peakcore._base.matrix cimport Buffer, MatrixView, ceil_div
from peakcore._metrics.screening cimport screen_rows
from peakcore._simd.dispatch cimport Codes, Least, Screen, kernels


# One origin and one unit for all rows that meet in a screen.
cdef class Centring:
    cdef readonly double unit
    cdef const double[::1] origin, factors
    cdef Screen screen


cdef class CodedRows:
    cdef readonly Centring centring
    cdef readonly Py_ssize_t n, scratch_bytes
    cdef Codes codes
    cdef Buffer buffer

    cdef inline Codes starting_at(self, Py_ssize_t place) noexcept nogil:
        return Codes(words=self.codes.words + place * self.codes.depth,
                     steps=self.codes.steps + place, norms=self.codes.norms + place,
                     errors=self.codes.errors + place, offsets=self.codes.offsets + place,
                     depth=self.codes.depth, bytes=self.codes.bytes, packed=self.codes.packed)

    cdef inline float largest_error(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        return largest(self.codes.errors + start, count)


cdef inline float largest(const float* values, Py_ssize_t count) noexcept nogil:
    """At least 0. Positive floats rank as their bits do, and a loop over those vectorises."""
    cdef int bits = 0
    cdef Py_ssize_t i
    for i in range(count):
        bits = max(bits, (<const int*>values)[i])
    return (<float*>&bits)[0]


cdef inline float least(const float* values, Py_ssize_t count) noexcept nogil:
    """Or any negative one."""
    cdef int bits = 0x7f800000
    cdef Py_ssize_t i
    for i in range(count):
        bits = min(bits, (<const int*>values)[i])
    return (<float*>&bits)[0]


cdef inline Codes codes_in(void* memory, Py_ssize_t n, Py_ssize_t d, bint as_bytes,
                           bint packed) noexcept nogil:
    """It takes 4 n (depth + 4) bytes."""
    cdef float* values = <float*>memory
    return Codes(steps=values, norms=values + n, errors=values + 2 * n,
                 offsets=<int*>values + 3 * n, words=<int*>values + 4 * n,
                 depth=ceil_div(d, 4 if as_bytes else 2), bytes=as_bytes, packed=packed)


cdef inline void encode_row(const Screen* screen, const MatrixView* X, Py_ssize_t row,
                            const Codes* codes, Py_ssize_t place, void* scratch) noexcept nogil:
    """The scratch has 4 (d + depth) bytes."""
    cdef int first = 0
    cdef float norm
    screen_rows(screen, X, row, &first, 1, scratch, &norm)
    kernels.encode(<float*>scratch, X.d, codes, place)


cdef inline float upper_slack() noexcept nogil:
    return 2.0 ** -17


cdef inline float lower_length(float square, float errors) noexcept nogil:
    cdef float length = sqrtf(max(square, 0)) - errors
    return length if length > 0 else 0


cdef inline float upper_length(float square, float norm, float errors) noexcept nogil:
    return sqrtf((square + upper_slack() * norm) * (1 + upper_slack())) + errors


cdef inline float square_limit(float length, float errors) noexcept nogil:
    """The largest square whose lower bound may be within the length. Padding lies beyond it."""
    cdef float reach = length + errors
    return min(reach * reach * <float>(1 + 2.0 ** -20), <float>3e38)


cdef inline float length_above(double square, double unit) noexcept nogil:
    """An exact square, as a length in the screen that is no shorter."""
    return sqrt(square) / unit * (1 + 1e-6) + 1e-30


cdef inline void two_least_codes(const Codes* a, const int* rows, int count, const Codes* b,
                                 Py_ssize_t first, Py_ssize_t width, Least* out) noexcept nogil:
    kernels.two_least_codes(a, rows, count, b, first, width, out)


cdef inline void code_hits(const Codes* a, const int* rows, int count, const Codes* b,
                           Py_ssize_t first, int width, const float* a_limits,
                           const float* b_limits, float* out,
                           unsigned long long* hits) noexcept nogil:
    kernels.code_hits(a, rows, count, b, first, width, a_limits, b_limits, out, hits)

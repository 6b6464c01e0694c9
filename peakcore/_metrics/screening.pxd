# Screening: squared distances from dot products, with one margin for their rounding.
#
# A row x becomes z = (x - origin) * scale, and |z - z'|² = |z|² + |z'|² - 2 z·z'. Let u be the unit
# roundoff and N = |z|² + |z'|². Rounding z, z' and the two norms moves that sum by at most 5uN. It
# takes d + 2 additions, in any order, and no partial sum exceeds 2N. A square root and the reduced
# distance's own rounding cost 7uN more. So the error is under γN, where γ = (2d + 16) u.
#
# Each norm is shrunk by γ, and by TINY for products that underflow. The result L is then a lower
# bound, and the margin belongs to each row: a wild row loosens only its own pairs. Clipping z moves
# no two rows apart, so it keeps L a lower bound, and keeps every sum finite.
#
# For rows that were not clipped, |z'|² ≤ 2 |z|² + 2 |z - z'|² gives an upper bound as well:
# |z - z'|² ≤ (L + 7γ norm + 4 TINY) / (1 - 4γ), where `norm` is that of z as the screen holds it.

from peakcore._base.matrix cimport MatrixView
from peakcore._simd.dispatch cimport Screen, kernels


cdef inline double tiny() noexcept nogil:
    return 1e-36


cdef inline double margin(Py_ssize_t d, bint single) noexcept nogil:
    """γ"""
    return min(1.0, (2 * d + 16) * (2.0 ** -24 if single else 2.0 ** -53))


cdef inline float slack_of(Py_ssize_t d) noexcept nogil:
    return 7 * margin(d, True)


cdef inline float stretch_of(Py_ssize_t d) noexcept nogil:
    return 1 / (1 - 4 * margin(d, True))


cdef inline float upper_square(float lower, float norm, float slack, float stretch) noexcept nogil:
    return (lower + slack * norm + <float>(5 * tiny())) * stretch


cdef inline bint is_wild(float lower, float norm) noexcept nogil:
    """Whether a row may have been clipped, or be near one that was, and so has no upper bound."""
    return not ((lower < <float>1e28) & (norm < <float>1e28))


cdef inline Screen bounding_screen(const double* origin, const double* scale, Py_ssize_t d,
                                   bint single) noexcept nogil:
    """One that gives lower bounds."""
    return Screen(origin=origin, scale=scale, d=d, single=single, shrink=1 - margin(d, single),
                  floor=tiny(), limit=2.0 ** 50 if single else 4e150)


cdef inline Screen close_screen(const double* origin, const double* scale,
                                Py_ssize_t d) noexcept nogil:
    """One in float64 that gives values within γN."""
    return Screen(origin=origin, scale=scale, d=d, single=False, shrink=1, floor=0, limit=4e150)


cdef inline void screen_rows(const Screen* screen, const MatrixView* X, Py_ssize_t start,
                             const int* rows, int count, void* z, void* norms) noexcept nogil:
    kernels.screen_rows(screen, X, start, rows, count, z, norms)


cdef inline double screen_panels(const Screen* screen, const double* panels, Py_ssize_t count,
                                 void* out, void* norms) noexcept nogil:
    """Return the largest |z|²."""
    return kernels.screen_panels(screen, panels, count, out, norms)

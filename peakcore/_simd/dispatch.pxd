# The kernels, as the rest of the library sees them.
#
# Panels hold rows a cache line at a time: 8 float64 or 16 float32 rows share one line for each
# column, so a vector holds one column of several rows. Counts of packed rows are padded to whole
# lines, or to a multiple of GRAIN where a kernel says so.

from peakcore._base.rows cimport Rows

cdef enum:
    F64_LINE = 8
    F32_LINE = 16
    GRAIN = 64
    MAX_LEAF = 256

# A run of at most MAX_LEAF packed rows z, a multiple of GRAIN, all in one precision.
cdef struct Bells:
    const void* panels
    const void* offsets  # -|z|² / 2
    const void* weights
    double* sums
    Py_ssize_t count

# Element (i, j) is data[i * down + j * across].
cdef struct Strided:
    const double* data
    Py_ssize_t down, across

# Equally spaced nodes in C order. A point at x lies at (x - origin) * per_unit, in nodes.
cdef struct Mesh:
    double* values
    const double* origin
    const double* per_unit
    const Py_ssize_t* strides
    const double* denominators  # reciprocals, of the Lagrange basis
    int d, order

cdef struct Kernels:
    # The bounding box of some rows.
    void (*box)(const Rows* X, const Py_ssize_t* rows, Py_ssize_t count, double* lo,
                double* hi) noexcept nogil
    # The scaled squared distance between two boxes; a point is a box too.
    double (*gap)(const double* lo, const double* hi, const double* other_lo,
                  const double* other_hi, const double* scale, Py_ssize_t d) noexcept nogil
    # out[i * stride + j] = Σ ((rows[i] - packed[j]) * scale)², unfused and in column order.
    void (*squares)(const double* rows, Py_ssize_t n_rows, const double* panels,
                    Py_ssize_t n_packed, Py_ssize_t d, const double* scale, double* out,
                    Py_ssize_t stride) noexcept nogil
    # Where values[j] < least[j], lower least[j] and set owners[j] to `owner`.
    void (*keep_least)(const double* values, Py_ssize_t count, double owner, double* least,
                       double* owners) noexcept nogil
    # Replace each value v by weight * 2^(-rate * v), and return their sum.
    double (*bell)(double* values, const double* weights, Py_ssize_t count,
                   double rate) noexcept nogil
    # cuts += height * 2^(-rate * squares), and nearest = min(nearest, squares - 1).
    void (*carve)(const double* squares, Py_ssize_t count, double rate, double height,
                  double* cuts, double* nearest) noexcept nogil
    # out += Σ terms[j] * (packed[j] - point)
    void (*pull)(const double* point, const double* panels, const double* terms, Py_ssize_t count,
                 Py_ssize_t d, double* out) noexcept nogil
    # Add to each side's sums the other's weights times 2^(-|z - z'|² / 2); b.sums may be NULL.
    void (*bell_sums)(const Bells* a, const Bells* b, Py_ssize_t d, bint single) noexcept nogil
    # out += a @ b, for a of m × depth and b of depth × n; b.across is 1 and 8 divides n.
    void (*multiply)(Strided a, Strided b, Py_ssize_t m, Py_ssize_t depth, Py_ssize_t n,
                     double* out, Py_ssize_t stride) noexcept nogil
    # Share each point's weight among the nodes around it, or read the nodes back at the points.
    void (*deposit)(const Mesh* mesh, const double* points, const double* weights,
                    Py_ssize_t count) noexcept nogil
    void (*interpolate)(const Mesh* mesh, const double* points, double* out,
                        Py_ssize_t count) noexcept nogil

cdef Kernels* kernels

# The vocabulary of the kernels. Cython takes the vectors for scalars, so its operators pass
# through to C, and the macros declared for vf64 serve vf32 too.

cdef extern from "simd.h" nogil:
    ctypedef float vf32
    ctypedef double vf64
    ctypedef vf32 aligned_vf32
    ctypedef int vi32
    enum:
        VECTOR_BYTES
        FAST_BYTES
    vf64 splat "v_splat"(vf64 like, double x)
    vf64 spread "v_spread"(const void* vectors, Py_ssize_t i)
    double lane "v_lane"(const void* vectors, Py_ssize_t i)
    void* offset "v_offset"(const void* vectors, Py_ssize_t n_scalars)
    vf64 fma "v_fma"(vf64 a, vf64 b, vf64 c)
    vf64 add_by_fma "v_add_by_fma"(vf64 a, vf64 b)
    vf64 vmin "v_min"(vf64 a, vf64 b)
    vf64 vmax "v_max"(vf64 a, vf64 b)
    vf64 vabs "v_abs"(vf64 a)
    vf64 vsqrt "v_sqrt"(vf64 a)
    vf64 if_less "v_if_less"(vf64 a, vf64 b, vf64 then, vf64 otherwise)
    vf64 if_equal "v_if_equal"(vf64 a, vf64 b, vf64 then, vf64 otherwise)
    vf64 add_exponent "v_add_exponent"(vf64 a, vf64 n)
    vf64 exponent "v_exponent"(vf64 a)
    vf64 widened "v_widened"(const float* values)
    void store_narrowed "v_store_narrowed"(float* values, vf64 x)
    vf64 swap "v_swap"(vf64 a, int step)
    vf64 interleave "v_interleave"(vf64 a, vf64 b, int step, bint odd)
    unsigned not_above "v_not_above"(vf64 a, vf64 b)
    vi32 spread_int "v_spread_int"(int x)
    vi32 wrapping_add "v_wrapping_add"(vi32 a, vi32 b)
    vi32 is_less "v_is_less"(vi32 a, vi32 b)
    vi32 not_negative "v_not_negative"(vi32 a)
    vf32 to_floats "v_to_floats"(vi32 a)
    vf32 as_floats "v_as_floats"(vi32 bits)
    vi32 add_bytes "v_add_bytes"(vi32 total, vi32 a, vi32 b)
    vi32 add_shorts "v_add_shorts"(vi32 total, vi32 a, vi32 b)
    vi32 vnni_bytes "v_vnni_bytes"(vi32 total, vi32 a, vi32 b)
    vi32 vnni_shorts "v_vnni_shorts"(vi32 total, vi32 a, vi32 b)

cdef extern from * nogil:
    enum:
        F32_LANES "(VECTOR_BYTES / 4)"
        F64_LANES "(VECTOR_BYTES / 8)"
        PER_LINE "(64 / VECTOR_BYTES)"
        # A tile of TALL rows by WIDE vectors stays in registers.
        TALL "(VECTOR_BYTES == 64 ? 4 : 6)"
        WIDE "(VECTOR_BYTES == 64 ? 4 : 2)"
        CODES_TALL "(VECTOR_BYTES == 64 ? 6 : 4)"

cdef double[16] COUNTING = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]

ctypedef fused real:
    float
    double

ctypedef fused vec:
    vf32
    vf64


cdef inline int lanes(const vec* like) noexcept nogil:
    return F32_LANES if vec is vf32 else F64_LANES


cdef inline const vec* panel_vector(const vec* panels, size_t v, Py_ssize_t d) noexcept nogil:
    """Column 0 of the v-th vector of rows; each further column is PER_LINE vectors on."""
    return panels + v // PER_LINE * PER_LINE * d + v % PER_LINE


cdef inline double lane_sum(vec x) noexcept nogil:
    cdef int step
    for step in range(4):
        if 1 << step < lanes(&x):
            x = x + swap(x, 1 << step)
    return lane(&x, 0)


cdef inline vec lane_min(vec x) noexcept nogil:
    """The least lane, in every lane."""
    cdef int step
    cdef vec other
    for step in range(4):
        if 1 << step < lanes(&x):
            other = swap(x, 1 << step)
            x = vmin(x, other)
    return x


cdef inline vf64 load(const double* values) noexcept nogil:
    return (<const vf64*>values)[0]


cdef inline void store(double* values, vf64 x) noexcept nogil:
    (<vf64*>values)[0] = x


cdef inline vf64 load_real(const real* values) noexcept nogil:
    if real is float:
        return widened(values)
    else:
        return load(values)


cdef inline vf64 filled(double x) noexcept nogil:
    return splat(load(NULL), x)

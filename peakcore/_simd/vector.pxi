# The vocabulary of the kernels. Cython takes the vectors for scalars, so its operators pass
# through to C, and the macros declared for vf64 serve vf32 too.

cdef extern from "simd.h" nogil:
    ctypedef float vf32
    ctypedef double vf64
    enum:
        VECTOR_BYTES
    vf64 splat "v_splat"(vf64 like, double x)
    vf64 spread "v_spread"(const void* vectors, Py_ssize_t i)
    double lane "v_lane"(const void* vectors, Py_ssize_t i)
    void* offset "v_offset"(const void* vectors, Py_ssize_t n_scalars)
    vf64 fma "v_fma"(vf64 a, vf64 b, vf64 c)
    vf64 vmin "v_min"(vf64 a, vf64 b)
    vf64 vmax "v_max"(vf64 a, vf64 b)
    vf64 vabs "v_abs"(vf64 a)
    vf64 vsqrt "v_sqrt"(vf64 a)
    vf64 if_less "v_if_less"(vf64 a, vf64 b, vf64 then, vf64 otherwise)
    vf64 if_equal "v_if_equal"(vf64 a, vf64 b, vf64 then, vf64 otherwise)
    vf64 add_exponent "v_add_exponent"(vf64 a, vf64 n)
    vf64 widened "v_widened"(const float* values)
    void store_narrowed "v_store_narrowed"(float* values, vf64 x)
    vf64 swap "v_swap"(vf64 a, int step)
    vf64 interleave "v_interleave"(vf64 a, vf64 b, int step, bint odd)
    unsigned not_above "v_not_above"(vf64 a, vf64 b)
    int lowest_bit "__builtin_ctzll"(unsigned long long bits)
    void prefetch "__builtin_prefetch"(const void* address)

cdef extern from * nogil:
    enum:
        F32_LANES "(VECTOR_BYTES / 4)"
        F64_LANES "(VECTOR_BYTES / 8)"
        PER_LINE "(64 / VECTOR_BYTES)"
        # A tile of TALL rows by WIDE vectors stays in registers.
        TALL "(VECTOR_BYTES == 64 ? 4 : 6)"
        WIDE "(VECTOR_BYTES == 64 ? 4 : 2)"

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


cdef inline vec exp2(vec x) noexcept nogil:
    """2^x, within EXP2_ERROR in float32 and 3e-16 in float64; 0 below the normal range."""
    cdef vec magic, whole, f, p
    # Adding the magic number rounds x to an integer, left in the low bits.
    magic = splat(x, 12582912.0 if vec is vf32 else 6755399441055744.0)
    x = vmax(x, splat(x, -127 if vec is vf32 else -1023))
    whole = x + magic
    f = x - (whole - magic)
    if vec is vf32:
        p = splat(x, 0.009656710288544356)
        p = fma(p, f, splat(x, 0.055838282946219855))
        p = fma(p, f, splat(x, 0.24022530097412242))
        p = fma(p, f, splat(x, 0.6931367338836215))
    else:
        p = splat(x, 4.4549605981865186e-10)
        p = fma(p, f, splat(x, 7.072585949269223e-09))
        p = fma(p, f, splat(x, 1.0178062445845774e-07))
        p = fma(p, f, splat(x, 1.321544258792169e-06))
        p = fma(p, f, splat(x, 1.525273382983612e-05))
        p = fma(p, f, splat(x, 0.0001540353044173605))
        p = fma(p, f, splat(x, 0.0013333558146416936))
        p = fma(p, f, splat(x, 0.009618129107606888))
        p = fma(p, f, splat(x, 0.0555041086648216))
        p = fma(p, f, splat(x, 0.24022650695910097))
        p = fma(p, f, splat(x, 0.6931471805599453))
    p = fma(p, f, splat(x, 1))
    return add_exponent(p, whole)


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

# Elementary functions of vectors. The polynomials are Chebyshev fits.

cdef inline vec exp2(vec x) noexcept nogil:
    """2^x, within 8e-6 in float32 and 3e-16 in float64; 0 below the normal range."""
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


cdef inline vf64 log2(vf64 x) noexcept nogil:
    """For positive x; zero gives -1023."""
    cdef vf64 whole = exponent(x * 1.4142135623730951)
    cdef vf64 rest = add_exponent(x, 6755399441055744.0 - whole)
    cdef vf64 t = (rest - 1) / (rest + 1), f = t * t, p
    p = filled(0.21370730974693702)
    p = fma(p, f, filled(0.22090845571959944))
    p = fma(p, f, filled(0.262334525518217))
    p = fma(p, f, filled(0.32059853172966174))
    p = fma(p, f, filled(0.4121985858707324))
    p = fma(p, f, filled(0.5770780163453885))
    p = fma(p, f, filled(0.96179669392599))
    p = fma(p, f, filled(2.8853900817779268))
    return fma(p, t, whole)


cdef inline vf64 power(vf64 x, double p) noexcept nogil:
    cdef vf64 raised = exp2[vf64](vmin(log2(x) * p, filled(1024)))
    return if_less(x, filled(2.3e-308), filled(0), if_less(x, filled(INFINITY), raised, x))


cdef inline vf64 arcsine(vf64 x) noexcept nogil:
    """For x from 0 to 1. Above 1/2 it is π/2 - 2 arcsin √((1 - x) / 2)."""
    cdef vf64 half = filled(0.5), t = x, f, p
    if not_above(half, x):
        t = if_less(x, half, x, vsqrt((1 - x) * 0.5))
    f = t * t
    p = filled(0.028169218060881414)
    p = fma(p, f, filled(-0.010749050339697808))
    p = fma(p, f, filled(0.01603551434914882))
    p = fma(p, f, filled(0.0078029494773533175))
    p = fma(p, f, filled(0.011875494382636922))
    p = fma(p, f, filled(0.013929652902326633))
    p = fma(p, f, filled(0.017355259955786323))
    p = fma(p, f, filled(0.02237204763174451))
    p = fma(p, f, filled(0.03038194736709848))
    p = fma(p, f, filled(0.044642857103423646))
    p = fma(p, f, filled(0.07500000000020764))
    p = fma(p, f, filled(0.1666666666666665))
    t = fma(p * f, t, t)
    return if_less(x, half, t, 1.5707963267948966 - 2 * t)

/* What Cython cannot say: vector types, the operations on them that have no C operator, and
 * CPU detection. Each macro takes float and double vectors alike. */
#pragma once
#include <stdint.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

/* Define VECTOR_BYTES to run any width's logic on any CPU, through the portable code. */
#if defined(VECTOR_BYTES)
#elif defined(__AVX512F__)
#define VECTOR_BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define X86(name) _mm256_##name
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define X86(name) _mm_##name
#else
#define VECTOR_BYTES 16
#endif

/* Tiles stay in registers only if inlining makes their sizes constants. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

#define VECTOR __attribute__((vector_size(VECTOR_BYTES), aligned(1)))
typedef float vf32 VECTOR;
typedef double vf64 VECTOR;
typedef int32_t vi32 VECTOR;
typedef uint32_t vu32 VECTOR;
typedef uint64_t vu64 VECTOR;
/* For arrays on the stack, which would otherwise straddle cache lines. */
typedef float aligned_vf32 __attribute__((vector_size(VECTOR_BYTES)));

#define LANES(v) ((int)(VECTOR_BYTES / sizeof((v)[0])))
#define EITHER(v, f32, f64) _Generic((v)[0], float: f32, double: f64)
#define TYPE(v) __typeof__(EITHER(v, (vf32){0}, (vf64){0}))
#define BITS(v) ((__typeof__(EITHER(v, (vu32){0}, (vu64){0})))(v))
#define EACH_LANE(v, value) \
    ({ TYPE(v) r_; for (int i_ = 0; i_ < LANES(v); i_++) { r_[i_] = (value); } r_; })

/* Subtracting zero changes no value, so it compiles to a bare broadcast. `like` is not evaluated. */
#define v_splat(like, x) ((__typeof__((like)[0]))(x) - (TYPE(like)){0})
#define v_scalars(p) ((__typeof__((*(p))[0])*)(p))
#define v_spread(p, i) (v_scalars(p)[i] - (TYPE(*(p))){0})
#define v_lane(p, i) v_scalars(p)[i]
#define v_offset(p, i) ((__typeof__(p))(v_scalars(p) + (i)))

typedef float half_vf32 __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1)));
#define v_store_narrowed(p, a) (*(half_vf32*)(p) = __builtin_convertvector(a, half_vf32))
#if defined(X86) && VECTOR_BYTES > 16 /* GCC 12 would convert each half on its own. */
#define v_widened(p) ((vf64)X86(cvtps_pd)(*(const half_vf32*)(p)))
#else
#define v_widened(p) __builtin_convertvector(*(const half_vf32*)(p), vf64)
#endif

#define v_abs(a) ((TYPE(a))(BITS(a) << 1 >> 1))
/* a times 2^n, for the integer n held in the low bits of `n`. */
#define v_add_exponent(a, n) ((TYPE(a))(BITS(a) + (BITS(n) << EITHER(a, 23, 52))))
/* The unbiased exponent of a positive double, by way of the bits of 2^52. */
#define v_exponent(a) ((vf64)(BITS(a) >> 52 | 0x4330000000000000) - (0x1p52 + 1023))
#define CHOOSE(test, x, y) \
    ({ __auto_type m_ = (__typeof__(BITS(x)))(test); (TYPE(x))((m_ & BITS(x)) | (~m_ & BITS(y))); })
#define v_if_less(a, b, x, y) CHOOSE((a) < (b), x, y)
#define v_if_equal(a, b, x, y) CHOOSE((a) == (b), x, y)

#ifdef X86
#define NATIVE(name, a) EITHER(a, X86(name##_ps), X86(name##_pd))
#define v_min(a, b) ((TYPE(a))NATIVE(min, a)(a, b))
#define v_max(a, b) ((TYPE(a))NATIVE(max, a)(a, b))
#define v_sqrt(a) ((TYPE(a))NATIVE(sqrt, a)(a))
#else
#define v_min(a, b) v_if_less(a, b, a, b)
#define v_max(a, b) v_if_less(b, a, a, b)
#define v_sqrt(a) EACH_LANE(a, EITHER(a, __builtin_sqrtf(a[i_]), __builtin_sqrt(a[i_])))
#endif

#if defined(X86) && defined(__FMA__)
#define v_fma(a, b, c) ((TYPE(c))NATIVE(fmadd, c)(a, b, c))
#elif defined(__aarch64__)
#define v_fma(a, b, c) ({ TYPE(c) a_ = (a), b_ = (b), c_ = (c); EACH_LANE(c_, EITHER(c_, \
    __builtin_fmaf(a_[i_], b_[i_], c_[i_]), __builtin_fma(a_[i_], b_[i_], c_[i_]))); })
#else
#define v_fma(a, b, c) ((a) * (b) + (c))
#endif

/* a + b with the same bits, on a multiplier where there is FMA. The compiler must not see the 1. */
#if defined(X86) && defined(__FMA__)
#define v_add_by_fma(a, b) ({ vf64 one_ = v_splat(a, 1); __asm__("" : "+v"(one_)); v_fma(a, one_, b); })
#else
#define v_add_by_fma(a, b) ((a) + (b))
#endif

/* Bit i is set unless a[i] > b[i], so a NaN sets it. */
#if defined(X86) && VECTOR_BYTES == 64
#define v_not_above(a, b) EITHER(a, _mm512_cmp_ps_mask((__m512)(a), (__m512)(b), _CMP_NGT_UQ), \
                                    _mm512_cmp_pd_mask((__m512d)(a), (__m512d)(b), _CMP_NGT_UQ))
#elif defined(X86)
#define v_not_above(a, b) NATIVE(movemask, a)((TYPE(a))~((a) > (b)))
#else
#define v_not_above(a, b) \
    ({ unsigned m_ = 0; for (int i_ = 0; i_ < LANES(a); i_++) { m_ |= !((a)[i_] > (b)[i_]) << i_; } m_; })
#endif

/* Lane i_ of the result is lane `from` of a and b laid end to end. */
#if defined(__clang__)
#define SHUFFLE(a, b, from) EACH_LANE(a, ((from) < LANES(a) ? (a) : (b))[(from) % LANES(a)])
#else
static const uint32_t COUNT32[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint64_t COUNT64[] = {0, 1, 2, 3, 4, 5, 6, 7};
#define SHUFFLE(a, b, from) ({ \
    __auto_type i_ = EITHER(a, *(const vu32*)COUNT32, *(const vu64*)COUNT64); \
    __builtin_shuffle(a, b, from); })
#endif
/* One round of a reduction across lanes, and one of a transposition. */
#define v_swap(a, step) SHUFFLE(a, a, i_ ^ (step))
#define v_interleave(a, b, step, odd) \
    SHUFFLE(a, b, (i_ & ~(step)) + ((odd) ? (step) : 0) + (i_ & (step)) * (LANES(a) / (step)))

/* Each 32-bit lane of a and b holds two shorts, or four bytes that are unsigned in a. Their
 * products are added to the lane of `total`, which wraps. */
#define v_spread_int(x) ((int32_t)(x) + (vi32){0})
#define v_wrapping_add(a, b) ((vi32)((vu32)(a) + (vu32)(b)))
#define v_is_less(a, b) ((a) < (b)) /* -1 or 0 */
#define v_to_floats(a) __builtin_convertvector(a, vf32)
#define v_as_floats(a) ((vf32)(a))
#define SIGNED(a, bits, i) ((vu32)((vi32)((vu32)(a) << (32 - bits * (i + 1))) >> (32 - bits)))
#define BYTE_PRODUCT(a, b, i) (((vu32)(a) >> 8 * i & 255) * SIGNED(b, 8, i))
#ifdef X86
typedef long long native_ints __attribute__((vector_size(VECTOR_BYTES)));
#define SHORT_PRODUCTS(a, b) X86(madd_epi16)((native_ints)(a), (native_ints)(b))
#else
#define SHORT_PRODUCTS(a, b) (SIGNED(a, 16, 0) * SIGNED(b, 16, 0) + SIGNED(a, 16, 1) * SIGNED(b, 16, 1))
#endif
#define v_add_shorts(total, a, b) v_wrapping_add(total, SHORT_PRODUCTS(a, b))

#if defined(X86) && VECTOR_BYTES > 16
#define FAST_BYTES 1
/* Pairs of products saturate at 2^15, so b must lie within ±63. */
#define v_add_bytes(total, a, b) v_add_shorts( \
    total, X86(maddubs_epi16)((native_ints)(a), (native_ints)(b)), v_spread_int(0x10001))
#define v_not_negative(a) ((vi32)X86(max_epi32)((native_ints)(a), (native_ints){0}))
/* In assembly, so that one build serves CPUs with and without VNNI. */
#if VECTOR_BYTES == 64
#define VNNI(name, total, a, b) \
    ({ vi32 t_ = (total); __asm__(name " %2, %1, %0" : "+v"(t_) : "v"(a), "v"(b)); t_; })
#else
#define VNNI(name, total, a, b) \
    ({ vi32 t_ = (total); __asm__("%{vex%} " name " %2, %1, %0" : "+x"(t_) : "x"(a), "x"(b)); t_; })
#endif
#define v_vnni_bytes(total, a, b) VNNI("vpdpbusd", total, a, b)
#define v_vnni_shorts(total, a, b) VNNI("vpdpwssd", total, a, b)
#else
#define FAST_BYTES 0
#define v_add_bytes(total, a, b) v_wrapping_add(total, BYTE_PRODUCT(a, b, 0) \
    + BYTE_PRODUCT(a, b, 1) + BYTE_PRODUCT(a, b, 2) + BYTE_PRODUCT(a, b, 3))
#define v_not_negative(a) ((a) & ~((a) >> 31))
#define v_vnni_bytes v_add_bytes
#define v_vnni_shorts v_add_shorts
#endif

/* Whether the CPU has VNNI for the vectors of a level that it runs. */
static inline int has_vnni(int level) {
#if defined(__x86_64__)
    unsigned a, b, c, d;
    if (level == 0 || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 0;
    if (level == 2) return c >> 11 & 1;
    return a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1;
#else
    return 0;
#endif
}

/* 0 for the baseline, 1 for AVX2 with FMA, 2 for AVX-512 F, DQ, BW and VL. */
static inline int best_level(void) {
#if defined(__x86_64__)
    unsigned a, b, c, d, saved;
    const unsigned avx = bit_OSXSAVE | bit_AVX | bit_FMA;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & avx) != avx) return 0;
    /* The system must save the wide registers too. */
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if ((saved & 0x06) != 0x06 || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return 0;
    return (b & avx512) == avx512 && (saved & 0xe0) == 0xe0 ? 2 : 1;
#else
    return 0;
#endif
}

#if defined(__clang__)
#define COMPILER __VERSION__
#else
#define COMPILER "GCC " __VERSION__
#endif

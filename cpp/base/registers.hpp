// One SIMD register, and the two operations on it that the compilers' vector extensions lack.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace pyclust {

template <class Scalar, int RegisterBytes>
struct Register {
    using Type [[gnu::vector_size(RegisterBytes)]] = Scalar;
};

// Bit i is set where a[i] < b[i].
template <class Values>
std::uint32_t bits_where_less(const Values& a, const Values& b) {
    std::uint32_t bits = 0;
    for (unsigned i = 0; i < sizeof(a) / sizeof(a[0]); ++i) bits |= (a[i] < b[i] ? 1U : 0U) << i;
    return bits;
}

// Rounds once or twice, as the processor likes. Its result may filter, but must never be kept.
template <class Values>
void add_product(Values& sum, const Values& a, float b) {
    sum += a * b;
}

#ifdef __x86_64__
// A function with a target cannot be forced inline into a template without one. These are inlined
// later, once the kernel sits in its wrapper of dispatch.hpp.
inline std::uint32_t bits_where_less(const Register<double, 16>::Type& a,
                                     const Register<double, 16>::Type& b) {
    return _mm_movemask_pd(_mm_cmplt_pd(a, b));
}
inline std::uint32_t bits_where_less(const Register<float, 16>::Type& a,
                                     const Register<float, 16>::Type& b) {
    return _mm_movemask_ps(_mm_cmplt_ps(a, b));
}

[[gnu::target("avx2")]] inline std::uint32_t bits_where_less(const Register<double, 32>::Type& a,
                                                             const Register<double, 32>::Type& b) {
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ));
}
[[gnu::target("avx2")]] inline std::uint32_t bits_where_less(const Register<float, 32>::Type& a,
                                                             const Register<float, 32>::Type& b) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}
[[gnu::target("avx2,fma")]] inline void add_product(Register<float, 32>::Type& sum,
                                                    const Register<float, 32>::Type& a, float b) {
    sum = _mm256_fmadd_ps(a, _mm256_set1_ps(b), sum);
}

[[gnu::target("avx512f")]] inline std::uint32_t bits_where_less(
    const Register<double, 64>::Type& a, const Register<double, 64>::Type& b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}
[[gnu::target("avx512f")]] inline std::uint32_t bits_where_less(
    const Register<float, 64>::Type& a, const Register<float, 64>::Type& b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}
[[gnu::target("avx512f")]] inline void add_product(Register<float, 64>::Type& sum,
                                                   const Register<float, 64>::Type& a, float b) {
    sum = _mm512_fmadd_ps(a, _mm512_set1_ps(b), sum);
}
#endif

}  // namespace pyclust

// exp and log on lanes. The C library's are scalar, and its bits depend on the processor.
#pragma once

#include <bit>
#include <numbers>

#include "base/lanes.hpp"

namespace pyclust {

inline constexpr std::uint64_t mantissa_bits = 52;

// exp(x) for x <= 0, to a relative 1e-11. Results stop falling at exp(-200), which keeps later
// products clear of the slow subnormal range.
template <class Lanes>
PYCLUST_INLINE inline Lanes exp_of_negative(const Lanes& exponent) {
    constexpr double rounder = 0x1.8p52;  // adding this leaves the nearest integer in the low bits
    const Lanes x = max(exponent, -200.0);
    const Lanes rounded = x * std::numbers::log2e + rounder;
    const Lanes r = x - (rounded - rounder) * std::numbers::ln2;

    // exp(x) = 2^n exp(r) with |r| <= ln(2) / 2. The series is summed in pairs for a short chain.
    const Lanes r2 = r * r;
    const Lanes r4 = r2 * r2;
    const Lanes low = (r + 1.0) + r2 * (r * (1.0 / 6) + 0.5);
    const Lanes middle = (r * (1.0 / 120) + 1.0 / 24) + r2 * (r * (1.0 / 5040) + 1.0 / 720);
    const Lanes high = r * (1.0 / 362880) + 1.0 / 40320;
    const Lanes series = low + r4 * (middle + r4 * high);

    const auto power = rounded.template as<std::uint64_t>() << mantissa_bits;
    return (series.template as<std::uint64_t>() + power).template as<double>();
}

// ln(x) for positive x, to a few units in the last place. At 0 it is finite, so 0 ln(0) is 0.
template <class Lanes>
PYCLUST_INLINE inline Lanes log(const Lanes& x) {
    constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
    constexpr auto root_half = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
    constexpr auto integer_base = std::bit_cast<std::uint64_t>(0x1p52);
    constexpr std::uint64_t mantissa_mask = (std::uint64_t{1} << mantissa_bits) - 1;

    // x = 2^n m with m between sqrt(1/2) and sqrt(2).
    const auto bits = x.template as<std::uint64_t>() + (one - root_half);
    const Lanes n =
        ((bits >> mantissa_bits) | integer_base).template as<double>() - (0x1p52 + 1023);
    const Lanes m = ((bits & mantissa_mask) + root_half).template as<double>();

    // ln(m) = 2 (s + s^3/3 + s^5/5 + ...) with s = (m - 1) / (m + 1).
    const Lanes s = (m - 1.0) / (m + 1.0);
    const Lanes s2 = s * s;
    const Lanes s4 = s2 * s2;
    const Lanes s8 = s4 * s4;
    const Lanes low = (s2 * (2.0 / 3) + 2.0) + s4 * (s2 * (2.0 / 7) + 2.0 / 5);
    const Lanes middle = (s2 * (2.0 / 11) + 2.0 / 9) + s4 * (s2 * (2.0 / 15) + 2.0 / 13);
    const Lanes high = s2 * (2.0 / 19) + 2.0 / 17;
    return n * std::numbers::ln2 + s * (low + s8 * (middle + s8 * high));
}

}  // namespace pyclust

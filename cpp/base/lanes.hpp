// Eight values that are computed on together, unless a kernel asks for more.
//
// The count is the same on every instruction set: narrower registers hold the values in several
// parts. A kernel therefore does the same operations in the same order everywhere and, as the build
// forbids fused multiply-adds, gets the same bits.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>

#include "base/matrix.hpp"
#include "base/registers.hpp"

// Code must be inlined into a wrapper of dispatch.hpp to be compiled for that instruction set.
#define PYCLUST_INLINE __attribute__((always_inline))

namespace pyclust {

inline constexpr Index lane_count = 8;

template <int RegisterBytes, class Scalar = double, Index Count = lane_count>
class Lanes {
   public:
    using Bits = Lanes<RegisterBytes, std::uint64_t, Count>;
    static constexpr int register_bytes = RegisterBytes;

    Lanes() = default;

    // Implicit, so that formulas mix lanes and constants. Going through an array gives one
    // broadcast instruction in GCC; arithmetic on a scalar gives one per lane.
    PYCLUST_INLINE Lanes(Scalar value) {
        std::array<Scalar, width> copies;
        for (Scalar& copy : copies) copy = value;
        for (Part& part : parts_) std::memcpy(&part, copies.data(), RegisterBytes);
    }

    PYCLUST_INLINE static Lanes load(const Scalar* source) {
        Lanes result;
        for (Index i = 0; i < part_count; ++i) {
            std::memcpy(&result.parts_[i], source + i * width, RegisterBytes);
        }
        return result;
    }

    // Floats widen exactly.
    PYCLUST_INLINE static Lanes load(const float* source)
        requires(!std::same_as<Scalar, float>)
    {
        std::array<Scalar, Count> widened;
        for (Index i = 0; i < Count; ++i) widened[i] = source[i];
        return load(widened.data());
    }

    PYCLUST_INLINE void store(Scalar* target) const {
        for (Index i = 0; i < part_count; ++i) {
            std::memcpy(target + i * width, &parts_[i], RegisterBytes);
        }
    }

    PYCLUST_INLINE void add_to(Scalar* target) const { (load(target) + *this).store(target); }

    // The same bits, read as another type.
    template <class Other>
    PYCLUST_INLINE Lanes<RegisterBytes, Other, Count> as() const {
        Lanes<RegisterBytes, Other, Count> result;
        for (Index i = 0; i < part_count; ++i) {
            std::memcpy(&result.parts_[i], &parts_[i], RegisterBytes);
        }
        return result;
    }

#define PYCLUST_LANEWISE(signature, formula)                                \
    PYCLUST_INLINE friend Lanes signature(const Lanes& a, const Lanes& b) { \
        Lanes result;                                                       \
        for (Index i = 0; i < part_count; ++i) {                            \
            const Part left = a.parts_[i];                                  \
            const Part right = b.parts_[i];                                 \
            result.parts_[i] = (formula);                                   \
        }                                                                   \
        return result;                                                      \
    }
    // clang-format off
    PYCLUST_LANEWISE(operator+, left + right)
    PYCLUST_LANEWISE(operator-, left - right)
    PYCLUST_LANEWISE(operator*, left * right)
    PYCLUST_LANEWISE(operator/, left / right)
    PYCLUST_LANEWISE(operator&, left & right)
    PYCLUST_LANEWISE(operator|, left | right)
    PYCLUST_LANEWISE(operator^, left ^ right)
    PYCLUST_LANEWISE(operator<<, left << right)
    PYCLUST_LANEWISE(operator>>, left >> right)
    // Where `a` is NaN, both give `b`.
    PYCLUST_LANEWISE(min, left < right ? left : right)
    PYCLUST_LANEWISE(max, left > right ? left : right)
    // clang-format on
#undef PYCLUST_LANEWISE

    PYCLUST_INLINE friend Lanes where_equal(const Lanes& a, const Lanes& b, const Lanes& then,
                                            const Lanes& otherwise) {
        Lanes result;
        for (Index i = 0; i < part_count; ++i) {
            result.parts_[i] = a.parts_[i] == b.parts_[i] ? then.parts_[i] : otherwise.parts_[i];
        }
        return result;
    }

    PYCLUST_INLINE Lanes where_not_nan(const Lanes& then, const Lanes& otherwise) const {
        return where_equal(*this, *this, then, otherwise);
    }

    PYCLUST_INLINE friend bool any_less(const Lanes& a, const Lanes& b) {
        std::uint32_t bits = 0;
        for (Index i = 0; i < part_count; ++i) bits |= bits_where_less(a.parts_[i], b.parts_[i]);
        return bits != 0;
    }

    // a0 b0 a1 b1 and so on: the first eight of those, and the last eight.
    PYCLUST_INLINE friend void interleave(const Lanes& a, const Lanes& b, Lanes& first,
                                          Lanes& last) {
        const auto part = [&](Index i) PYCLUST_INLINE -> Part& {
            return i < part_count ? first.parts_[i] : last.parts_[i - part_count];
        };
        for (Index i = 0; i < part_count; ++i) {
            const Part left = a.parts_[i];
            const Part right = b.parts_[i];
            if constexpr (width == 8) {
                part(2 * i) = __builtin_shufflevector(left, right, 0, 8, 1, 9, 2, 10, 3, 11);
                part(2 * i + 1) = __builtin_shufflevector(left, right, 4, 12, 5, 13, 6, 14, 7, 15);
            } else if constexpr (width == 4) {
                part(2 * i) = __builtin_shufflevector(left, right, 0, 4, 1, 5);
                part(2 * i + 1) = __builtin_shufflevector(left, right, 2, 6, 3, 7);
            } else {
                part(2 * i) = __builtin_shufflevector(left, right, 0, 2);
                part(2 * i + 1) = __builtin_shufflevector(left, right, 1, 3);
            }
        }
    }

    PYCLUST_INLINE friend Lanes abs(const Lanes& a) {
        return (a.template as<std::uint64_t>() & (~std::uint64_t{0} >> 1U)).template as<Scalar>();
    }

    PYCLUST_INLINE friend Lanes sqrt(const Lanes& a) {
        std::array<Scalar, Count> lanes;
        a.store(lanes.data());
        for (Scalar& lane : lanes) lane = std::sqrt(lane);
        return load(lanes.data());
    }

    PYCLUST_INLINE Scalar sum() const {
        return reduce([](const auto& a, const auto& b) PYCLUST_INLINE { return a + b; });
    }
    PYCLUST_INLINE Scalar smallest() const {
        return reduce([](const auto& a, const auto& b) PYCLUST_INLINE { return a < b ? a : b; });
    }
    PYCLUST_INLINE Scalar largest() const {
        return reduce([](const auto& a, const auto& b) PYCLUST_INLINE { return a > b ? a : b; });
    }

   private:
    template <int, class, Index>
    friend class Lanes;

    using Part = typename Register<Scalar, RegisterBytes>::Type;
    static constexpr Index width = RegisterBytes / sizeof(Scalar);
    static constexpr Index part_count = Count / width;

    // Folds the upper half onto the lower until one lane is left, in this order at any width.
    template <class Combine>
    PYCLUST_INLINE Scalar reduce(Combine combine) const {
        Lanes rest = *this;
        for (Index half = part_count / 2; half > 0; half /= 2) {
            for (Index i = 0; i < half; ++i)
                rest.parts_[i] = combine(rest.parts_[i], rest.parts_[i + half]);
        }
        Part part = rest.parts_[0];  // NOLINT(misc-const-correctness): changes at other widths
        if constexpr (width == 16) {
            const auto half =
                combine(__builtin_shufflevector(part, part, 0, 1, 2, 3, 4, 5, 6, 7),
                        __builtin_shufflevector(part, part, 8, 9, 10, 11, 12, 13, 14, 15));
            const auto quarter = combine(__builtin_shufflevector(half, half, 0, 1, 2, 3),
                                         __builtin_shufflevector(half, half, 4, 5, 6, 7));
            return combine(combine(quarter[0], quarter[2]), combine(quarter[1], quarter[3]));
        } else if constexpr (width == 8) {
            part = combine(part, __builtin_shufflevector(part, part, 4, 5, 6, 7, 0, 1, 2, 3));
            part = combine(part, __builtin_shufflevector(part, part, 2, 3, 0, 1, 6, 7, 4, 5));
        } else if constexpr (width == 4) {
            part = combine(part, __builtin_shufflevector(part, part, 2, 3, 0, 1));
        }
        return combine(part[0], part[1]);
    }

    // std::array would drop the vector attribute of its element type.
    Part parts_[part_count];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace pyclust

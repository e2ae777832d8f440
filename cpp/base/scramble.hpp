#pragma once

#include <cstdint>

#include "base/lanes.hpp"

namespace pyclust {

// The finaliser of SplitMix64: every input bit reaches every output bit.
template <class Bits>
PYCLUST_INLINE inline Bits scramble(const Bits& input) {
    Bits bits = (input ^ (input >> std::uint64_t{30})) * std::uint64_t{0xBF58476D1CE4E5B9};
    bits = (bits ^ (bits >> std::uint64_t{27})) * std::uint64_t{0x94D049BB133111EB};
    return bits ^ (bits >> std::uint64_t{31});
}

}  // namespace pyclust

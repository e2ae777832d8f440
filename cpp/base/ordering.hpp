// Sorting and selecting without the branches that comparisons cost.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/matrix.hpp"

namespace pyclust {

// Both zeros give the same bits.
inline std::uint32_t ordered_bits(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value + 0.0F);
    return bits ^ ((0U - (bits >> 31U)) | 0x8000'0000U);
}

// Compares as the pair does.
constexpr std::uint64_t pair_of(std::uint32_t first, std::uint32_t second) {
    return std::uint64_t{first} << 32U | second;
}

// Moves the `count` smallest of the entries, which must all differ, to the front.
inline void select_smallest(std::span<std::uint64_t> entries, Index count) {
    // Poor pivots are all but impossible this often, but must not make the time quadratic.
    for (int round = 0; count > 0 && count < std::ssize(entries); ++round) {
        if (round == 64) {
            std::ranges::nth_element(entries, entries.begin() + count);
            return;
        }
        const auto [low, high] = std::minmax(entries.front(), entries.back());
        const std::uint64_t pivot =
            std::max(std::clamp(entries[entries.size() / 2], low, high), low + 1);
        // Without a branch, which would be mispredicted half the time.
        Index smaller = 0;
        for (std::uint64_t& place : entries) {
            const std::uint64_t entry = std::exchange(place, entries[smaller]);
            entries[smaller] = entry;
            smaller += entry < pivot ? 1 : 0;
        }
        entries = smaller > count ? entries.first(smaller) : entries.subspan(smaller);
        count -= smaller > count ? 0 : smaller;
    }
}

// A stable radix sort by the 32 bits that `key_of` gives, then `less` among equal keys.
template <class Item, class KeyOf, class Less>
void sort_by_key(std::vector<Item>& items, const KeyOf& key_of, const Less& less) {
    constexpr unsigned digit_bits = 11;
    constexpr std::uint32_t digit_mask = (1U << digit_bits) - 1;
    std::vector<Item> moved(items.size());
    for (unsigned shift = 0; shift < 32; shift += digit_bits) {
        std::vector<std::uint32_t> places(digit_mask + 1);
        for (const Item& item : items) ++places[key_of(item) >> shift & digit_mask];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
        for (const Item& item : items) moved[places[key_of(item) >> shift & digit_mask]++] = item;
        std::swap(items, moved);
    }
    for (auto first = items.begin(); first != items.end();) {
        const auto last = std::find_if(
            first + 1, items.end(), [&](const Item& it) { return key_of(it) != key_of(*first); });
        if (last - first > 1) std::sort(first, last, less);
        first = last;
    }
}

}  // namespace pyclust

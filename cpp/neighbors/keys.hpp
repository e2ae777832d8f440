// A candidate neighbour as one number, so that min and max order candidates by distance and then
// by row.
//
// The key is the sum of terms with its last bits rounded away to make room for the row. With a
// million rows that leaves ten digits, and sums that agree on those are a tie.
#pragma once

#include <bit>
#include <cmath>

#include "neighbors/points.hpp"

namespace pyclust {

class Keys {
   public:
    explicit Keys(Index rows) : row_mask_(std::bit_ceil(static_cast<std::uint64_t>(rows)) - 1) {}

    double of(double sum, Row row) const {
        return std::bit_cast<double>(pack(std::bit_cast<std::uint64_t>(sum), row));
    }

    template <class Lanes>
    PYCLUST_INLINE Lanes of(const Lanes& sums, Row row) const {
        return pack(sums.template as<std::uint64_t>(), row).template as<double>();
    }

    Row row(double key) const {
        return static_cast<Row>(std::bit_cast<std::uint64_t>(key) & row_mask_);
    }

    double sum(double key) const {
        if (key == infinity) return infinity;
        return std::bit_cast<double>((std::bit_cast<std::uint64_t>(key) & ~row_mask_) - lift);
    }

   private:
    // One more in the exponent keeps a sum of zero from making a subnormal key, which a process
    // in flush-to-zero mode would take for zero.
    static constexpr std::uint64_t lift = std::uint64_t{1} << 52U;

    template <class Bits>
    PYCLUST_INLINE Bits pack(const Bits& sum, Row row) const {
        return ((sum + (lift + row_mask_ / 2)) & ~row_mask_) | static_cast<std::uint64_t>(row);
    }

    std::uint64_t row_mask_;
};

// A distance as a float, of which some can still be added up.
inline float shortened(double distance) { return static_cast<float>(std::min(distance, 1e35)); }

// Where a search puts its result: a line per query, nearest first. One kind of distance is null.
struct NeighborLists {
    Index count;
    Row* rows;
    double* distances;
    float* short_distances;
    bool takes_root;

    void write(Index line, const Keys& coder, const double* keys, Index stride) const {
        for (Index rank = 0; rank < count; ++rank) {
            const double key = keys[rank * stride];
            const double distance = takes_root ? std::sqrt(coder.sum(key)) : coder.sum(key);
            const Index place = line * count + rank;
            rows[place] = coder.row(key);
            if (distances != nullptr) {
                distances[place] = distance;
            } else {
                short_distances[place] = shortened(distance);
            }
        }
    }
};

}  // namespace pyclust

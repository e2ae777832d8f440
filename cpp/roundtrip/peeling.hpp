// The round-trip edges with their strengths, peeled into cores from the weakest edge upwards.
#pragma once

#include "roundtrip/density.hpp"

namespace pyclust {

inline constexpr float no_level = -std::numeric_limits<float>::infinity();

// Per node and neighbour within reach: the two ends' mean log density, less a penalty for a late
// rank or a long step. `no_level` where the two make no round trip.
MatrixOf<float> edge_strengths(const Neighborhoods& around, const Density& density,
                               Workers& workers);

// Per node, the highest level at which it is in the `core_order`-core of the edges that are at
// least that strong.
std::vector<float> core_levels(const Neighborhoods& around, const MatrixOf<float>& strengths,
                               Index core_order, Workers& workers);

}  // namespace pyclust

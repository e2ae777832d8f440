// The edges at which components merge as the level falls: a maximum spanning forest.
#pragma once

#include "roundtrip/peeling.hpp"

namespace pyclust {

struct Edge {
    float level = no_level;  // the least of its strength and its ends' core levels
    float strength = no_level;
    Row low = 0, high = 0;  // its ends

    bool comes_before(const Edge& other) const {
        return std::tie(other.level, other.strength, low, high) <
               std::tie(level, strength, other.low, other.high);
    }
};

// In the order in which they merge.
std::vector<Edge> spanning_forest(const Neighborhoods& around, const MatrixOf<float>& strengths,
                                  const std::vector<float>& core_levels, Workers& workers);

}  // namespace pyclust

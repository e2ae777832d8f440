#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

// A line per node, nearest first.
using Neighbors = PointsOf<Row>;
using Distances = PointsOf<float>;
using Rank = std::uint8_t;

// For each of a node's first `reach` neighbours, the least K at which each of the two is among the
// other's K nearest, or 0 if that is more than `reach`.
MatrixOf<Rank> round_trip_ranks(const Neighbors& neighbors, Index reach, Workers& workers);

}  // namespace pyclust

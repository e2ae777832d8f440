#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

// For each node, the highest k for which it is in the k-core: the part of the graph in which every
// node has at least k partners. The graph is symmetric, in compressed rows, without self-loops.
std::vector<Row> core_numbers(std::span<const Index> starts, std::span<const Row> partners,
                              Workers& workers);

}  // namespace pyclust

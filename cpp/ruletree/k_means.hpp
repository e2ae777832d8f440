// Plain k-means, whose clusters give the search for a tree one more start.
#pragma once

#include "ruletree/targets.hpp"

namespace pyclust {

// The labels of the best of several runs, each seeded by k-means++.
std::vector<std::int32_t> k_means(const Targets& targets, Index clusters, Index runs,
                                  std::uint64_t seed, Workers& workers);

}  // namespace pyclust

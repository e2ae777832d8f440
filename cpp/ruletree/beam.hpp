// A beam search for the trees with the least squared error of the targets.
#pragma once

#include "ruletree/targets.hpp"

namespace pyclust {

struct TreeLimits {
    Index leaves, depth;
    Index least_rows;  // of a leaf
    double balance;    // the least share of a node's rows on each side of a cut
};

// Grows `start` by a leaf at a time, on as many first rows as the targets have. For each count of
// leaves that it reaches, from the start's, it gives the best tree; for the last, up to `width`.
std::vector<std::vector<RuleTree>> grow_trees(const RuleColumns& columns, const Targets& targets,
                                              const RuleTree& start, const TreeLimits& limits,
                                              Index width, Workers& workers);

}  // namespace pyclust

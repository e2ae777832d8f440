// Improves a tree's rules one node at a time, and keeps its shape.
#pragma once

#include "ruletree/targets.hpp"

namespace pyclust {

// What stands for a leaf's rows. The cost of a tree is their squared distance to it.
enum class Centre : std::uint8_t {
    mean,
    majority  // for one-hot labels, so that the cost counts wrong labels
};

// Summed over the rows, and without their squared lengths, which no tree changes.
double tree_cost(const RuleColumns& columns, const Targets& targets, const RuleTree& tree,
                 Centre centre);

// Uses as many first rows as the targets have. No leaf shrinks to under `least_rows`.
RuleTree refine_tree(const RuleColumns& columns, const Targets& targets, RuleTree tree,
                     Index least_rows, Centre centre, Workers& workers);

}  // namespace pyclust

// A tree of rules, and sending rows through it.
#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "base/table_view.hpp"
#include "base/workers.hpp"

namespace pyclust {

// Bin 0 holds a column's blanks. A category has a further bin per level.
inline constexpr Index most_bins = 256;

// Columns count the numbers first, then the categories.
struct Cut {
    Index column = -1;
    double threshold = 0;         // numbers below it go left
    std::bitset<most_bins> left;  // the bins that go left; of a number, only the blanks' counts
    double gain = 0;

    bool exists() const { return column >= 0; }
    bool takes_number(double value) const {
        return left[0] ? !(value >= threshold) : value < threshold;
    }
};

// Children come after their parent, so a leaf has the root's index in their place.
struct RuleNode {
    Cut cut;
    std::int32_t left = 0, right = 0;

    bool is_leaf() const { return left == 0; }
};

using RuleTree = std::vector<RuleNode>;

// Writes the index of each row's leaf.
void route(const TableView& table, const RuleTree& tree, std::span<std::int32_t> leaves,
           Workers& workers);

}  // namespace pyclust

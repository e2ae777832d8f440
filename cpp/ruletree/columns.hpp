// The sampled columns that rules may use, in bins.
#pragma once

#include "ruletree/tree.hpp"

namespace pyclust {

using RowList = std::vector<std::int32_t>;

struct BinnedColumn {
    std::vector<std::uint8_t> bins;
    Index bin_count = 0;
    std::vector<double> values;  // empty for a category

    bool is_number() const { return !values.empty(); }
    bool goes_left(const Cut& cut, Index row) const {
        return is_number() ? cut.takes_number(values[row]) : cut.left[bins[row]];
    }
};

struct RuleColumns {
    Index rows;
    std::vector<BinnedColumn> columns;

    // A category has fewer than `most_bins` levels.
    RuleColumns(const TableView& table, Workers& workers);

    Index size() const { return std::ssize(columns); }
    std::pair<RowList, RowList> split(const RowList& node, const Cut& cut) const;
    std::int32_t leaf_of(const RuleTree& tree, std::int32_t start, Index row) const;

    // The rows in each node of the tree, among the first `count`.
    std::vector<RowList> rows_by_node(const RuleTree& tree, Index count) const;
};

// Leaves out the rows whose value is NaN.
RowList in_rising_order(RowList rows, std::span<const double> values);

RowList first_rows(Index count);

}  // namespace pyclust

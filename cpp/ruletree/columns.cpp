#include "ruletree/columns.hpp"

#include <cmath>

#include "base/ordering.hpp"

namespace pyclust {
namespace {

// A bin ends after so large a share of the rows, or of the range. The first kind of edge resolves
// dense parts, and the second finds gaps and tails.
constexpr double bins_by_rank = 80, bins_by_value = 47;

BinnedColumn binned(const NumberColumn& source, Index rows) {
    BinnedColumn column{std::vector<std::uint8_t>(rows), 1, std::vector<double>(rows)};
    source.read(0, column.values);
    const RowList order = in_rising_order(first_rows(rows), column.values);
    if (order.empty()) return column;

    const double least = column.values[order.front()];
    const double range = column.values[order.back()] - least;
    double last_value = std::nan("");
    Index last_place = -1;
    for (Index rank = 0; rank < std::ssize(order); ++rank) {
        if (const double value = column.values[order[rank]]; value != last_value) {
            const double rank_share = static_cast<double>(rank) / static_cast<double>(order.size());
            const double value_share = range > 0 ? (value - least) / range : 0;
            const Index place = static_cast<Index>(rank_share * bins_by_rank) +
                                static_cast<Index>(value_share * bins_by_value);
            column.bin_count += place == last_place ? 0 : 1;
            last_value = value;
            last_place = place;
        }
        column.bins[order[rank]] = static_cast<std::uint8_t>(column.bin_count - 1);
    }
    return column;
}

BinnedColumn binned(const CategoryColumn& source, Index rows) {
    std::vector<std::int32_t> bins(rows);
    source.read(0, bins);
    return {{bins.begin(), bins.end()}, source.levels + 1, {}};
}

}  // namespace

RowList first_rows(Index count) {
    RowList rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}

RowList in_rising_order(RowList rows, std::span<const double> values) {
    std::erase_if(rows, [&](Index row) { return std::isnan(values[row]); });
    const auto less = [&](Index a, Index b) {
        return std::pair(values[a], a) < std::pair(values[b], b);
    };
    if (rows.size() < 256) {
        std::ranges::sort(rows, less);
    } else {
        sort_by_key(
            rows, [&](Index row) { return ordered_bits(static_cast<float>(values[row])); }, less);
    }
    return rows;
}

RuleColumns::RuleColumns(const TableView& table, Workers& workers)
    : rows(table.rows), columns(table.numbers.size() + table.categories.size()) {
    const Index numbers = std::ssize(table.numbers);
    workers.for_each(size(), [&](Index i) {
        columns[i] = i < numbers ? binned(table.numbers[i], rows)
                                 : binned(table.categories[i - numbers], rows);
    });
}

std::pair<RowList, RowList> RuleColumns::split(const RowList& node, const Cut& cut) const {
    RowList left(node.size()), right(node.size());
    std::size_t left_count = 0, right_count = 0;
    for (const std::int32_t row : node) {  // without a branch, which would often be mispredicted
        const std::size_t is_left = columns[cut.column].goes_left(cut, row) ? 1 : 0;
        left[left_count] = right[right_count] = row;
        left_count += is_left;
        right_count += 1 - is_left;
    }
    left.resize(left_count);
    right.resize(right_count);
    return {std::move(left), std::move(right)};
}

std::vector<RowList> RuleColumns::rows_by_node(const RuleTree& tree, Index count) const {
    std::vector<RowList> members(tree.size());
    members[0] = first_rows(count);
    for (std::size_t i = 0; i < tree.size(); ++i) {
        if (tree[i].is_leaf()) continue;
        std::tie(members[tree[i].left], members[tree[i].right]) = split(members[i], tree[i].cut);
    }
    return members;
}

std::int32_t RuleColumns::leaf_of(const RuleTree& tree, std::int32_t start, Index row) const {
    std::int32_t place = start;
    while (!tree[place].is_leaf()) {
        const RuleNode& node = tree[place];
        place = columns[node.cut.column].goes_left(node.cut, row) ? node.left : node.right;
    }
    return place;
}

}  // namespace pyclust

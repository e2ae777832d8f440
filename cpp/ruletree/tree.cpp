#include "ruletree/tree.hpp"

#include <algorithm>
#include <array>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

constexpr Index rows_at_once = 2048;

// Looks at all rows without a branch, which is quicker than picking out the node's.
template <class Test>
PYCLUST_INLINE inline void move_rows(std::span<std::int32_t> places, std::int32_t node,
                                     std::int32_t left, std::int32_t right, Test goes_left) {
    for (std::size_t row = 0; row < places.size(); ++row) {
        const std::int32_t step = right - node + (left - right) * int{goes_left(row)};
        places[row] += step * int{places[row] == node};
    }
}

void step_down(const TableView& table, Index first_row, std::int32_t index, const RuleNode& node,
               std::span<std::int32_t> places) {
    const Cut cut = node.cut;
    const std::int32_t left = node.left;
    const std::int32_t right = node.right;
    if (cut.column < std::ssize(table.numbers)) {
        std::array<double, rows_at_once> values;
        table.numbers[cut.column].read(first_row, {values.data(), places.size()});
        with_lanes([&]<class>() PYCLUST_INLINE {
            if (cut.left[0]) {
                move_rows(places, index, left, right,
                          [&](std::size_t row) { return !(values[row] >= cut.threshold); });
            } else {
                move_rows(places, index, left, right,
                          [&](std::size_t row) { return values[row] < cut.threshold; });
            }
        });
        return;
    }
    std::array<std::int32_t, rows_at_once> bins;
    std::array<bool, most_bins> goes_left;
    for (Index bin = 0; bin < most_bins; ++bin) goes_left[bin] = cut.left[bin];
    table.categories[cut.column - std::ssize(table.numbers)].read(first_row,
                                                                  {bins.data(), places.size()});
    move_rows(places, index, left, right, [&](std::size_t row) { return goes_left[bins[row]]; });
}

}  // namespace

void route(const TableView& table, const RuleTree& tree, std::span<std::int32_t> leaves,
           Workers& workers) {
    workers.expect_steps(table.rows);
    workers.for_ranges(table.rows, rows_at_once, [&](Index begin, Index end) {
        const auto places = leaves.subspan(begin, end - begin);
        std::ranges::fill(places, 0);
        for (std::int32_t index = 0; index < std::ssize(tree); ++index) {
            if (!tree[index].is_leaf()) step_down(table, begin, index, tree[index], places);
        }
        workers.checkpoint(end - begin);
    });
}

}  // namespace pyclust

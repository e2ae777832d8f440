#include "ruletree/tree.hpp"

#include <algorithm>
#include <array>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

constexpr Index rows_at_once = 2048;

// Looks at all rows, which is quicker than picking out the node's.
void step_down(const TableView& table, Index first_row, std::int32_t index, const RuleNode& node,
               std::span<std::int32_t> places) {
    const Cut cut = node.cut;
    const std::int32_t left = node.left;
    const std::int32_t right = node.right;
    if (cut.column < std::ssize(table.numbers)) {
        std::array<double, rows_at_once> values;
        table.numbers[cut.column].read(first_row, {values.data(), places.size()});
        with_lanes([&]<class Lanes>() PYCLUST_INLINE {
            for (std::size_t row = 0; row < places.size(); ++row) {
                const std::int32_t child = cut.takes_number(values[row]) ? left : right;
                places[row] = places[row] == index ? child : places[row];
            }
        });
        return;
    }
    std::array<std::int32_t, rows_at_once> bins;
    std::array<std::int32_t, most_bins> children;
    for (Index bin = 0; bin < most_bins; ++bin) children[bin] = cut.left[bin] ? left : right;
    table.categories[cut.column - std::ssize(table.numbers)].read(first_row,
                                                                  {bins.data(), places.size()});
    for (std::size_t row = 0; row < places.size(); ++row) {
        const std::int32_t child = children[bins[row]];
        places[row] += (child - index) * (places[row] == index ? 1 : 0);
    }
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

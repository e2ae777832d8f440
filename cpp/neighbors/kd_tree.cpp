#include "neighbors/kd_tree.hpp"

#include <numeric>
#include <utility>

#include "base/dispatch.hpp"
#include "base/ordering.hpp"

namespace pyclust {
namespace {

using Node = KdTree::Node;

// A value in the upper half and its row in the lower, so no two are equal.
using Entry = std::uint64_t;

constexpr Index rows_per_task = 16384;
// Large nodes compare more pairs of rows, as their choice of column matters more.
constexpr Index rows_per_comparison = 64;
constexpr Index most_comparisons = 8;

class Splitter {
   public:
    Splitter(const Points& points, const Terms& terms, Index leaf_size)
        : points_(points), terms_(terms), leaf_size_(leaf_size), spreads_(points.cols()) {}

    // Returns how many of the rows it has moved to the lower side.
    Index split(std::span<Row> rows, std::span<Entry> entries) {
        const Index column = widest_column(rows);
        const double origin = points_(rows[0], column);
        for (Index i = 0; i < std::ssize(rows); ++i) {
            // Rounding can only blur the split: the boxes come from the points themselves.
            const auto value = static_cast<float>(points_(rows[i], column) - origin);
            entries[i] = pair_of(ordered_bits(value), rows[i]);
        }
        Index lower = divide_up(std::ssize(rows), leaf_size_) / 2 * leaf_size_;
        select_smallest(entries, lower);
        if (terms_.is_categorical(column)) lower = keep_level_whole(entries, lower);
        std::ranges::transform(entries, rows.begin(),
                               [](Entry it) { return static_cast<Row>(it); });
        return lower;
    }

   private:
    // By the terms between a few pairs of rows. A column's range would follow its outliers.
    Index widest_column(std::span<const Row> rows) {
        const Index size = std::ssize(rows);
        const Index rounds = std::clamp<Index>(size / rows_per_comparison, 1, most_comparisons);
        const Index step = size / (lane_count * rounds);
        spreads_.setZero();
        with_lanes([&]<class Lanes>() PYCLUST_INLINE {
            for (Index round = 0; round < rounds; ++round) {
                terms_.each<Lanes>([&](Index column, const auto& term) PYCLUST_INLINE {
                    std::array<double, lane_count> values;
                    for (Index i = 0; i < lane_count; ++i) {
                        values[i] = points_(rows[(i * rounds + round) * step], column);
                    }
                    Lanes sums = 0.0;
                    for (const double value : values) {
                        sums = sums + term(Lanes::load(values.data()), value);
                    }
                    spreads_[column] += sums.sum();
                });
            }
        });
        Index widest = 0;
        if (spreads_.maxCoeff(&widest) == 0) return differing_column(rows);
        return widest;
    }

    Index differing_column(std::span<const Row> rows) const {
        for (const Row row : rows) {
            Index column = 0;
            const auto differences = (points_.row(row) - points_.row(rows[0])).cwiseAbs();
            if (differences.maxCoeff(&column) > 0) return column;
        }
        return 0;
    }

    // A box rules out a level only if all of that level lies on the other side.
    static Index keep_level_whole(std::span<Entry> entries, Index lower) {
        const Entry level = std::ranges::min(entries.subspan(lower)) >> 32U;
        const Index size = std::ssize(entries);
        const Index before =
            std::ranges::count_if(entries, [&](Entry it) { return it >> 32U < level; });
        const Index through =
            std::ranges::count_if(entries, [&](Entry it) { return it >> 32U <= level; });
        const Index cut = before > size - through ? before : through;
        if (std::min(cut, size - cut) < std::max(lane_count, size / 32)) return lower;
        select_smallest(entries, cut);
        return cut;
    }

    const Points& points_;
    const Terms& terms_;
    Index leaf_size_;
    Vector spreads_;
};

}  // namespace

std::vector<Row> all_rows(Index count) {
    std::vector<Row> rows(count);
    std::iota(rows.begin(), rows.end(), 0);  // NOLINT(modernize-use-ranges): that needs C++23
    return rows;
}

KdTree::KdTree(const Points& points, const Terms& terms, Index leaf_size, Workers& workers)
    : order(all_rows(points.rows())), ordered(std::ssize(order), points.cols()) {
    std::vector<Entry> entries(order.size());
    nodes.reserve(2 * order.size() / leaf_size + 2);
    nodes.push_back({0, static_cast<Row>(order.size()), 0});
    for (Index first = 0; first < std::ssize(nodes);) {
        const Index count = std::ssize(nodes) - first;
        std::vector<Row> lower_sizes(count);
        const Index per_task = std::max<Index>(1, count * rows_per_task / std::ssize(order));
        workers.for_ranges(count, per_task, [&](Index begin, Index end) {
            Splitter splitter(points, terms, leaf_size);
            for (Index i = begin; i < end; ++i) {
                const Node node = nodes[first + i];
                if (node.size() <= leaf_size) continue;
                lower_sizes[i] = static_cast<Row>(
                    splitter.split(std::span(order).subspan(node.begin, node.size()),
                                   std::span(entries).subspan(node.begin, node.size())));
            }
        });
        for (const Row lower_size : lower_sizes) {
            const Node node = nodes[first++];
            if (lower_size == 0) continue;
            nodes[first - 1].first_child = static_cast<Row>(nodes.size());
            nodes.push_back({node.begin, node.begin + lower_size, 0});
            nodes.push_back({node.begin + lower_size, node.end, 0});
        }
    }
    copy_rows(points, order, ordered.data(), workers);

    const Index width = points.cols();
    boxes.resize(std::ssize(nodes), 2 * width);
    for (Index index = std::ssize(nodes) - 1; index >= 0; --index) {
        const Node node = nodes[index];
        auto box = boxes.row(index);
        if (node.is_leaf()) {
            const auto members = ordered.middleRows(node.begin, node.size());
            box << members.colwise().minCoeff(), members.colwise().maxCoeff();
        } else {
            const auto children = boxes.middleRows<2>(node.first_child);
            box << children.leftCols(width).colwise().minCoeff(),
                children.rightCols(width).colwise().maxCoeff();
        }
    }

    for (std::vector<Index> stack{0}; !stack.empty();) {
        const Node node = nodes[stack.back()];
        stack.pop_back();
        if (node.is_leaf()) {
            leaves.push_back(node);
        } else {
            stack.insert(stack.end(), {node.first_child + 1, node.first_child});
        }
    }
}

std::vector<Row> KdTree::least_in_nodes(std::span<const Row> numbers) const {
    std::vector<Row> least(nodes.size());
    for (Index index = std::ssize(nodes) - 1; index >= 0; --index) {
        const Node node = nodes[index];
        least[index] = node.is_leaf()
                           ? std::ranges::min(numbers.subspan(node.begin, node.size()))
                           : std::min(least[node.first_child], least[node.first_child + 1]);
    }
    return least;
}

}  // namespace pyclust

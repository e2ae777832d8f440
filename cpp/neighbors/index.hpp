// What every kind of neighbour search offers.
#pragma once

#include <atomic>

#include "neighbors/kd_tree.hpp"
#include "neighbors/keys.hpp"

namespace pyclust {

// An index keeps its rows in an order of its own, in which near rows are close together.
enum class Numbering : std::uint8_t { rows, positions };

struct Request {
    NeighborLists lists;
    Numbering numbering = Numbering::rows;  // of the lines, of the neighbours, and of their ties
    Index stride = 1;                       // search for every so many groups of queries only
};

class NeighborIndex {
   public:
    virtual ~NeighborIndex() = default;

    // The row at each position.
    virtual std::span<const Row> order() const = 0;
    virtual bool takes_root() const { return true; }

    // Finds each of the index's own rows' nearest others. Returns how many pairs it looked at.
    virtual Index search_own(const Request& request, Workers& workers) const = 0;

    // The sums of terms from one position to others.
    virtual void measure(Row position, std::span<const Row> others, double* sums) const = 0;

    Index size() const { return std::ssize(order()); }
};

// One search through a tree, for queries that come in groups of near ones.
struct TreeWalk {
    TreeWalk(const KdTree& candidates, const KdTree& query_groups, const Request& wanted)
        : tree(candidates),
          queries(query_groups),
          request(wanted),
          keys(std::ranges::max(tree.order) + 1),
          numbers(request.numbering == Numbering::rows ? tree.order
                                                       : all_rows(std::ssize(tree.order))),
          least_numbers(tree.least_in_nodes(numbers)) {}

    bool is_own() const { return &tree == &queries; }
    Index line_of(Index query) const { return is_own() ? numbers[query] : queries.order[query]; }

    // `Searcher(*this, context).search(group)` returns how many candidates the group met.
    template <class Searcher, class Context>
    Index run(const Context& context, Index groups_per_task, Workers& workers) const {
        const Index groups = divide_up(std::ssize(queries.leaves), request.stride);
        std::atomic<Index> pairs = 0;
        workers.expect_steps(groups);
        workers.for_ranges(groups, groups_per_task, [&](Index begin, Index end) {
            Searcher searcher(*this, context);
            Index pairs_here = 0;
            for (Index i = begin; i < end; ++i) {
                const KdTree::Node group = queries.leaves[i * request.stride];
                pairs_here += searcher.search(group) * group.size();
            }
            pairs += pairs_here;
            workers.checkpoint(end - begin);
        });
        return pairs;
    }

    const KdTree& tree;
    const KdTree& queries;
    Request request;
    Keys keys;
    std::vector<Row> numbers;        // what each position is called in the result
    std::vector<Row> least_numbers;  // per node
};

// A group's points column by column, in blocks of eight. The last point fills the spare lanes.
inline void transpose_group(const Matrix& points, KdTree::Node group, Index blocks,
                            double* target) {
    for (Index query = 0; query < blocks * lane_count; ++query) {
        const double* point =
            points.row(std::min<Index>(group.begin + query, group.end - 1)).data();
        double* first =
            target + query / lane_count * lane_count * points.cols() + query % lane_count;
        for (Index column = 0; column < points.cols(); ++column) {
            first[column * lane_count] = point[column];
        }
    }
}

}  // namespace pyclust

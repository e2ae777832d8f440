#include "neighbors/tree_index.hpp"

#include "base/dispatch.hpp"
#include "neighbors/shortlist.hpp"

namespace pyclust {
namespace {

using Node = KdTree::Node;

constexpr Index groups_per_task = 32;
constexpr Index candidates_at_once = 4;  // their sums are independent, and so overlap in time
// Testing smaller boxes costs more than it saves.
constexpr Index rows_scanned_whole = 32;

class Searcher {
   public:
    Searcher(const TreeWalk& walk, const Terms& terms)
        : walk_(walk),
          terms_(terms),
          queries_(walk.tree.ordered.cols(), lane_count),
          shortlists_(walk.request.lists.count) {}

    Index search(Node group) {
        transpose_group(walk_.queries.ordered, group, 1, queries_.data());
        own_ = walk_.is_own() ? group : Node{};
        shortlists_.clear();
        const Index met = with_lanes([&]<class Lanes>() PYCLUST_INLINE { return visit<Lanes>(); });
        for (Index lane = 0; lane < group.size(); ++lane) {
            walk_.request.lists.write(walk_.line_of(group.begin + lane), walk_.keys,
                                      shortlists_.keys(lane), lane_count);
        }
        return met;
    }

   private:
    struct Postponed {
        std::array<double, lane_count> gaps;
        Index node;
    };

    template <class Lanes>
    PYCLUST_INLINE Index visit() {
        const KdTree& tree = walk_.tree;
        Index met = 0;
        Index waiting = 0;
        stack_.assign(1, {});
        while (!stack_.empty()) {
            Index index = stack_.back().node;
            Lanes gaps = Lanes::load(stack_.back().gaps.data());
            stack_.pop_back();
            while (any_less(walk_.keys.of(gaps, walk_.least_numbers[index]),
                            Lanes::load(shortlists_.bounds()))) {
                const Node node = tree.nodes[index];
                if (node.size() <= rows_scanned_whole) {
                    waiting = scan<Lanes>(node, waiting);
                    met += node.size();
                    break;
                }
                const Index first = node.first_child;
                const auto lower =
                    terms_.gap<Lanes>(queries_.data(), tree.lows(first), tree.highs(first));
                const auto upper =
                    terms_.gap<Lanes>(queries_.data(), tree.lows(first + 1), tree.highs(first + 1));
                const Index nearer = (lower - upper).sum() > 0 ? 1 : 0;
                Postponed& farther = stack_.emplace_back();
                farther.node = first + 1 - nearer;
                (nearer == 0 ? upper : lower).store(farther.gaps.data());
                gaps = nearer == 0 ? lower : upper;
                index = first + nearer;
            }
        }
        if (waiting > 0) shortlists_.take_batch(waiting);
        return met;
    }

    // Takes and returns the count of candidates that wait for the shortlists.
    template <class Lanes>
    PYCLUST_INLINE Index scan(Node node, Index waiting) {
        const Keys coder = walk_.keys;
        for (Index first = node.begin; first < node.end; first += candidates_at_once) {
            const Index count = std::min(candidates_at_once, node.end - first);
            std::array<const double*, candidates_at_once> points;
            std::array<Lanes, candidates_at_once> sums;
            for (Index i = 0; i < candidates_at_once; ++i) {
                points[i] = walk_.tree.ordered.row(first + std::min(i, count - 1)).data();
                sums[i] = 0.0;
            }
            terms_.each<Lanes>([&](Index column, const auto& term) PYCLUST_INLINE {
                const Lanes queries = Lanes::load(queries_.row(column).data());
#pragma GCC unroll 4
                for (Index i = 0; i < candidates_at_once; ++i) {
                    sums[i] = sums[i] + term(queries, points[i][column]);
                }
            });

            const Lanes bounds = Lanes::load(shortlists_.bounds());
            const bool is_own = first >= own_.begin - candidates_at_once && first < own_.end;
#pragma GCC unroll 4
            for (Index i = 0; i < candidates_at_once; ++i) {
                if (i == count) break;
                const Lanes keys = coder.of(sums[i], walk_.numbers[first + i]);
                keys.store(shortlists_.waiting(waiting));
                if (is_own && first + i >= own_.begin && first + i < own_.end) {
                    shortlists_.waiting(waiting)[first + i - own_.begin] = infinity;
                }
                waiting += any_less(keys, bounds) ? 1 : 0;
            }
            if (waiting >= LaneShortlists::batch) waiting = shortlists_.take_batch(waiting);
        }
        return waiting;
    }

    const TreeWalk& walk_;
    const Terms& terms_;
    LaneShortlists::Lines queries_;
    Node own_{};  // the candidates that are the queries themselves
    LaneShortlists shortlists_;
    std::vector<Postponed> stack_;
};

Matrix gather(const Points& points, std::span<const Row> rows, Workers& workers) {
    Matrix gathered(std::ssize(rows), points.cols());
    copy_rows(points, rows, gathered.data(), workers);
    return gathered;
}

}  // namespace

TreeIndex::TreeIndex(const Points& points, std::span<const Row> rows, Terms terms, Workers& workers)
    : terms_(std::move(terms)),
      tree_(points_of(gather(points, rows, workers)), terms_, lane_count, workers) {
    tree_.rename(rows);
}

Index TreeIndex::search_own(const Request& request, Workers& workers) const {
    return TreeWalk(tree_, tree_, request).run<Searcher>(terms_, groups_per_task, workers);
}

void TreeIndex::search(const Points& queries, const Request& request, Workers& workers) const {
    const KdTree groups(queries, terms_, lane_count, workers);
    TreeWalk(tree_, groups, request).run<Searcher>(terms_, groups_per_task, workers);
}

void TreeIndex::measure(Row position, std::span<const Row> others, double* sums) const {
    const Matrix& points = tree_.ordered;
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        for (Index first = 0; first < std::ssize(others); first += lane_count) {
            const Index count = std::min(lane_count, std::ssize(others) - first);
            std::array<const double*, lane_count> rows;
            for (Index i = 0; i < lane_count; ++i) {
                rows[i] = points.row(others[first + std::min(i, count - 1)]).data();
            }
            std::array<double, lane_count> values;
            Lanes sum = 0.0;
            terms_.each<Lanes>([&](Index column, const auto& term) PYCLUST_INLINE {
                for (Index i = 0; i < lane_count; ++i) values[i] = rows[i][column];
                sum = sum + term(Lanes::load(values.data()), points(position, column));
            });
            sum.store(values.data());
            std::copy_n(values.begin(), count, sums + first);
        }
    });
}

}  // namespace pyclust

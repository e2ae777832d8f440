#include "ruletree/refinement.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ruletree/splitter.hpp"

namespace pyclust {
namespace {

constexpr int most_passes = 10;
constexpr Index cuts_tried = 3, rows_per_task = 2048, cells_per_task = 1 << 14;
// A pass that gains less than this per row is the last.
constexpr double tolerance = 2e-4;

// A row's cost in a leaf is the product of its line with the leaf's: |centre|^2 - 2 centre . row.
struct LeafCosts {
    MatrixOf<float> lines;  // per node
    double total = 0;

    LeafCosts(const RuleColumns& columns, const Targets& targets, const RuleTree& tree, Centre kind)
        : lines(MatrixOf<float>::Zero(std::ssize(tree), targets.width())) {
        const std::vector<RowList> members = columns.rows_by_node(tree, targets.rows());
        for (Index node = 0; node < std::ssize(tree); ++node) {
            if (!tree[node].is_leaf() || members[node].empty()) continue;
            const Sums sums = targets.sum(members[node]);
            Sums centre = sums / sums[0];
            centre[0] = 0;
            if (Index commonest = 0; kind == Centre::majority && centre.maxCoeff(&commonest) > 0) {
                centre = Sums::Unit(centre.size(), commonest);
            }
            Sums line = -2 * centre;
            line[0] = kind == Centre::majority ? 1 : centre.squaredNorm();
            lines.row(node) = line.cast<float>();
            total += line.dot(sums);
        }
    }
};

class Pass {
   public:
    Pass(const RuleColumns& columns, const Targets& targets, RuleTree& tree, const LeafCosts& costs,
         Index least_rows)
        : columns_(columns),
          targets_(targets),
          tree_(tree),
          costs_(costs),
          least_rows_(least_rows),
          leanings_(MatrixOf<float>::Zero(targets.rows(), 1)),
          fates_(targets.rows()) {}

    void run(Workers& workers) {
        std::vector<RowList> members(tree_.size());
        members[0] = first_rows(targets_.rows());
        for (std::size_t i = 0; i < tree_.size(); ++i) {
            RuleNode& node = tree_[i];
            if (node.is_leaf()) continue;
            const RowList rows = std::move(members[i]);
            improve(node, rows, workers);
            std::tie(members[node.left], members[node.right]) = columns_.split(rows, node.cut);
            workers.checkpoint();
        }
    }

   private:
    void improve(RuleNode& node, const RowList& rows, Workers& workers) {
        workers.for_ranges(std::ssize(rows), rows_per_task, [&](Index begin, Index end) {
            for (const Index row : std::span(rows).subspan(begin, end - begin)) {
                const auto [left, right] = fates_[row] = {columns_.leaf_of(tree_, node.left, row),
                                                          columns_.leaf_of(tree_, node.right, row)};
                leanings_.set_first_value(row, targets_.dot(row, &costs_.lines(left, 0)) -
                                                   targets_.dot(row, &costs_.lines(right, 0)));
            }
        });
        const Splitter splitter(columns_, leanings_, rows, least_rows_, Goal::least_left_sum);
        std::vector<Cut> cuts(columns_.size());
        const Index columns_per_task = divide_up(cells_per_task, std::ssize(rows) + 1);
        workers.for_ranges(columns_.size(), columns_per_task, [&](Index begin, Index end) {
            for (Index column = begin; column < end; ++column)
                cuts[column] = splitter.rough_cut(column);
        });

        const double present = -leanings_.sum(columns_.split(rows, node.cut).first)[1];
        for (const Cut& cut : splitter.best_of(std::move(cuts), cuts_tried)) {
            if (cut.gain <= present + 1e-6 * (1 + std::abs(present))) return;
            if (!keeps_leaves(rows, node.cut, cut)) continue;
            node.cut = cut;
            return;
        }
    }

    bool keeps_leaves(const RowList& rows, const Cut& before, const Cut& after) const {
        const auto sizes_with = [&](const Cut& cut) {
            std::vector<Index> sizes(tree_.size());
            const BinnedColumn& column = columns_.columns[cut.column];
            for (const Index row : rows) ++sizes[fates_[row][column.goes_left(cut, row) ? 0 : 1]];
            return sizes;
        };
        return std::ranges::equal(sizes_with(before), sizes_with(after), [&](Index was, Index is) {
            return is >= std::min(was, least_rows_);
        });
    }

    const RuleColumns& columns_;
    const Targets& targets_;
    RuleTree& tree_;
    const LeafCosts& costs_;
    Index least_rows_;
    Targets leanings_;  // what a row costs on the left, less what it costs on the right
    std::vector<std::array<std::int32_t, 2>> fates_;  // the leaves that it would reach
};

}  // namespace

double tree_cost(const RuleColumns& columns, const Targets& targets, const RuleTree& tree,
                 Centre centre) {
    return LeafCosts(columns, targets, tree, centre).total;
}

RuleTree refine_tree(const RuleColumns& columns, const Targets& targets, RuleTree tree,
                     Index least_rows, Centre centre, Workers& workers) {
    LeafCosts costs(columns, targets, tree, centre);
    for (int pass = 0; pass < most_passes; ++pass) {
        Pass(columns, targets, tree, costs, least_rows).run(workers);
        const double before = std::exchange(costs, {columns, targets, tree, centre}).total;
        if (before - costs.total < tolerance * static_cast<double>(targets.rows())) break;
    }
    return tree;
}

}  // namespace pyclust

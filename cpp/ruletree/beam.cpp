#include "ruletree/beam.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/scramble.hpp"
#include "ruletree/splitter.hpp"

namespace pyclust {
namespace {

constexpr Index cuts_per_leaf = 4, columns_per_task = 8;
constexpr double least_gain = 1e-7;

// Trees share their leaves, so each is searched once.
struct Leaf {
    using Pair = std::array<std::shared_ptr<Leaf>, 2>;

    RowList rows;
    Index depth;
    std::uint64_t key = 0;  // of the set of rows
    bool is_searched = false;
    std::vector<Cut> cuts;
    std::array<Pair, cuts_per_leaf> children;

    Leaf(RowList members, Index level) : rows(std::move(members)), depth(level) {
        for (const std::uint64_t row : rows) key += scramble(row + 1);
        key = scramble(key);
    }
};

struct Candidate {
    RuleTree tree;
    std::vector<std::shared_ptr<Leaf>> leaves;  // per node, and null for an inner one
    double gain = 0;
    std::uint64_t key = 0;  // of the partition
};

struct Extension {
    const Candidate* parent;
    Index node, cut;
    double gain;
};

class Beam {
   public:
    Beam(const RuleColumns& columns, const Targets& targets, const RuleTree& start,
         const TreeLimits& limits)
        : columns_(&columns), targets_(&targets), limits_(limits), candidates_(1) {
        std::vector<RowList> members = columns.rows_by_node(start, targets.rows());
        std::vector<Index> depths(start.size());
        candidates_[0].tree = start;
        for (std::size_t i = 0; i < start.size(); ++i) {
            const RuleNode& node = start[i];
            candidates_[0].leaves.push_back(
                node.is_leaf() ? std::make_shared<Leaf>(std::move(members[i]), depths[i])
                               : nullptr);
            if (!node.is_leaf()) depths[node.left] = depths[node.right] = depths[i] + 1;
        }
    }

    std::vector<RuleTree> trees() const {
        std::vector<RuleTree> result;
        result.reserve(candidates_.size());
        for (const Candidate& each : candidates_) result.push_back(each.tree);
        return result;
    }

    // Whether any tree could get another leaf.
    bool extend(Index width, Workers& workers) {
        search_new_leaves(workers);
        std::vector<Candidate> next;
        for (const Extension& extension : extensions()) {
            if (std::ssize(next) == width) break;
            Candidate candidate = apply(extension);
            if (std::ranges::find(next, candidate.key, &Candidate::key) == next.end())
                next.push_back(std::move(candidate));
        }
        candidates_ = std::move(next);
        return !candidates_.empty();
    }

   private:
    void search_new_leaves(Workers& workers) const {
        std::vector<Leaf*> leaves;
        std::vector<Splitter> splitters;
        for (const Candidate& candidate : candidates_) {
            for (const auto& leaf : candidate.leaves) {
                if (!leaf || std::exchange(leaf->is_searched, true) || leaf->depth >= limits_.depth)
                    continue;
                leaves.push_back(leaf.get());
                leaf->cuts.resize(columns_->size());
                const auto share =
                    static_cast<Index>(limits_.balance * static_cast<double>(leaf->rows.size()));
                splitters.emplace_back(*columns_, *targets_, leaf->rows,
                                       std::max(limits_.least_rows, share), Goal::least_squares);
            }
        }
        const Index count = columns_->size();
        workers.for_ranges(
            std::ssize(leaves) * count, columns_per_task, [&](Index begin, Index end) {
                for (Index i = begin; i < end; ++i)
                    leaves[i / count]->cuts[i % count] = splitters[i / count].rough_cut(i % count);
                workers.checkpoint();
            });
        workers.for_each(std::ssize(leaves), [&](Index i) {
            leaves[i]->cuts = splitters[i].best_of(std::move(leaves[i]->cuts), cuts_per_leaf);
            std::erase_if(leaves[i]->cuts, [](const Cut& cut) { return cut.gain < least_gain; });
        });
    }

    std::vector<Extension> extensions() const {
        std::vector<Extension> all;
        for (const Candidate& candidate : candidates_) {
            for (Index node = 0; node < std::ssize(candidate.leaves); ++node) {
                const auto& leaf = candidate.leaves[node];
                for (Index cut = 0; leaf && cut < std::ssize(leaf->cuts); ++cut) {
                    all.push_back({&candidate, node, cut, candidate.gain + leaf->cuts[cut].gain});
                }
            }
        }
        std::ranges::stable_sort(all, std::greater(), &Extension::gain);
        return all;
    }

    Candidate apply(const Extension& extension) const {
        Leaf& leaf = *extension.parent->leaves[extension.node];
        const Cut& cut = leaf.cuts[extension.cut];
        Leaf::Pair& children = leaf.children[extension.cut];
        if (!children[0]) {
            auto [left, right] = columns_->split(leaf.rows, cut);
            children = {std::make_shared<Leaf>(std::move(left), leaf.depth + 1),
                        std::make_shared<Leaf>(std::move(right), leaf.depth + 1)};
        }
        Candidate result = *extension.parent;
        const auto first = static_cast<std::int32_t>(result.tree.size());
        result.tree[extension.node] = {cut, first, first + 1};
        result.tree.resize(first + 2);
        result.leaves[extension.node] = nullptr;
        result.leaves.insert(result.leaves.end(), children.begin(), children.end());
        result.gain = extension.gain;
        result.key += children[0]->key + children[1]->key - leaf.key;
        return result;
    }

    const RuleColumns* columns_;
    const Targets* targets_;
    TreeLimits limits_;
    std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<std::vector<RuleTree>> grow_trees(const RuleColumns& columns, const Targets& targets,
                                              const RuleTree& start, const TreeLimits& limits,
                                              Index width, Workers& workers) {
    Beam beam(columns, targets, start, limits);
    std::vector<std::vector<RuleTree>> by_count{beam.trees()};
    workers.expect_steps(limits.leaves);
    for (Index leaves = (std::ssize(start) + 1) / 2;
         leaves < limits.leaves && beam.extend(width, workers); ++leaves) {
        by_count.back().resize(1);
        by_count.push_back(beam.trees());
        workers.checkpoint(1);
    }
    return by_count;
}

}  // namespace pyclust

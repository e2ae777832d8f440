#include "roundtrip/merge_tree.hpp"

#include <cmath>

#include "graph/disjoint_sets.hpp"

namespace pyclust {
namespace {

// A component smaller than a neighbourhood must hold nearly all of its nodes' nearest neighbours.
constexpr int least_inside_per_outside = 19;
constexpr Index closure_neighbors = 4;

// One cache line, as merges visit components in no order.
struct alignas(64) Component {
    Saliences highest = Saliences::Zero();  // that it or any of its parts has had
    double size, shrinkage_sum, radius_sum;
    float peak, last_level;
    float span = 0;  // the distance between its ends, two nodes that lie far apart
    std::array<Row, 2> ends;
};

class Merger {
   public:
    Merger(const NeighborIndex& index, const Neighborhoods& around, const Density& density,
           const std::vector<float>& core_levels, const SalienceRule& rule)
        : index_(index),
          around_(around),
          dimension_(density.dimension),
          rule_(rule),
          least_bar_(0.03 * std::log2(static_cast<double>(around.size()))),
          sets_(around.size()),
          basins_(around.size()) {
        components_.reserve(around.size());
        for (Row node = 0; node < around.size(); ++node) {
            const double weight = around.weights[node];
            components_.push_back({.size = weight,
                                   .shrinkage_sum = weight * density.shrinkages[node],
                                   .radius_sum = weight * density.radii[node],
                                   .peak = core_levels[node],
                                   .last_level = core_levels[node],
                                   .ends = {node, node}});
        }
    }

    void prefetch(const Edge& edge) const {
        for (const Row node : {edge.low, edge.high}) {
            sets_.prefetch(node);
            basins_.prefetch(node);
            __builtin_prefetch(&components_[node]);
        }
    }

    void merge(const Edge& edge) {
        Row larger = sets_.root(edge.high);
        Row smaller = sets_.root(edge.low);
        if (components_[larger].size < components_[smaller].size) std::swap(larger, smaller);
        Component& kept = components_[larger];
        const Component& other = components_[smaller];

        const Saliences kept_highest = kept.highest.max(salience(kept, edge.level));
        const Saliences other_highest = other.highest.max(salience(other, edge.level));
        if (const Saliences weaker = kept_highest.min(other_highest); weaker[1] > 0) {
            merges_.push_back({edge.low, edge.high, edge.level, other.size, weaker[0], weaker[1]});
        } else {
            const Row staying = larger == sets_.root(edge.high) ? edge.high : edge.low;
            basins_.absorb(basins_.root(staying), basins_.root(edge.low + edge.high - staying));
        }

        widen(kept, other);
        kept.highest = kept_highest.max(other_highest);
        kept.size += other.size;
        kept.shrinkage_sum += other.shrinkage_sum;
        kept.radius_sum += other.radius_sum;
        kept.peak = std::max(kept.peak, other.peak);
        kept.last_level = edge.level;
        sets_.absorb(larger, smaller);
    }

    MergeTree finish() {
        const std::vector<bool> is_kept = kept_roots();
        MergeTree tree{std::vector<Row>(around_.size(), -1), {}, {}};
        Row basin_count = 0;
        for (Row node = 0; node < around_.size(); ++node) {
            if (!is_kept[sets_.root(node)]) continue;
            Row& basin = tree.basins[basins_.root(node)];
            if (basin < 0) basin = basin_count++;
            tree.basins[node] = basin;
            if (!is_kept[node]) continue;
            const Component& root = components_[node];
            const Saliences own = root.highest.max(salience(root, root.last_level - 1)).max(1.0);
            tree.roots.push_back({basin, root.size, own[0], own[1]});
        }
        for (MergeTree::Merge merge : merges_) {
            merge.first_basin = tree.basins[merge.first_basin];
            merge.second_basin = tree.basins[merge.second_basin];
            if (merge.first_basin >= 0) tree.merges.push_back(merge);
        }
        return tree;
    }

   private:
    // The drop from the component's peak to the level, over the bar: the drop that chance digs,
    // which is deeper in large, thin or long shapes.
    Saliences salience(const Component& component, float level) const {
        if (component.size < rule_.min_cluster_size || level == no_level) return Saliences::Zero();
        const double size = component.size;
        const double dimension = dimension_from(component.shrinkage_sum / size);
        const double bar =
            least_bar_ + 0.4 / dimension +
            0.3 * std::log(1 + size / static_cast<double>(around_.reach)) / (dimension * dimension);
        // How much longer it is than a ball of as many nodes.
        const double stretch = std::log(component.span / (2.5 * component.radius_sum / size)) -
                               std::log(size / static_cast<double>(around_.width)) / dimension;
        const Saliences bars(bar + rule_.strand_guard * std::max(0.0, stretch), bar);
        return dimension / dimension_ * (component.peak - level) / (bars * rule_.bar_factor);
    }

    // The new span is the longest of the old ones and of those between the two sides' ends.
    void widen(Component& kept, const Component& other) const {
        const std::array<Row, 2> own_ends = kept.ends;
        if (other.span > kept.span)
            std::tie(kept.span, kept.ends) = std::tie(other.span, other.ends);
        for (const Row end : std::span(other.ends).first(other.ends[0] == other.ends[1] ? 1 : 2)) {
            std::array<double, 2> sums{};
            index_.measure(end, own_ends, sums.data());
            const Index farther = sums[1] > sums[0] ? 1 : 0;
            const float span =
                shortened(index_.takes_root() ? std::sqrt(sums[farther]) : sums[farther]);
            if (span > kept.span)
                std::tie(kept.span, kept.ends) =
                    std::pair(span, std::array{end, own_ends[farther]});
        }
    }

    std::vector<bool> kept_roots() {
        const auto is_small = [&](Row root) {
            return components_[root].size < static_cast<double>(around_.width);
        };
        std::vector<int> surplus(around_.size());  // of neighbours inside
        for (Row node = 0; node < around_.size(); ++node) {
            const Row root = sets_.root(node);
            if (!is_small(root)) continue;
            for (const Row other : around_.neighbors.row(node).head(closure_neighbors)) {
                surplus[root] += sets_.root(other) == root ? 1 : -least_inside_per_outside;
            }
        }
        std::vector<bool> is_kept(around_.size());
        for (Row node = 0; node < around_.size(); ++node) {
            is_kept[node] = sets_.root(node) == node && components_[node].peak > no_level &&
                            components_[node].size >= rule_.min_cluster_size && surplus[node] >= 0;
        }
        return is_kept;
    }

    const NeighborIndex& index_;
    const Neighborhoods& around_;
    double dimension_;
    SalienceRule rule_;
    double least_bar_;
    DisjointSets sets_, basins_;
    std::vector<Component> components_;
    std::vector<MergeTree::Merge> merges_;  // between nodes, until the basins are known
};

}  // namespace

MergeTree grow_merge_tree(const NeighborIndex& index, const Neighborhoods& around,
                          const Density& density, Index core_order, const SalienceRule& rule,
                          Workers& workers) {
    std::vector<float> levels;
    std::vector<Edge> edges;
    {
        const MatrixOf<float> strengths = edge_strengths(around, density, workers);
        levels = core_levels(around, strengths, core_order, workers);
        edges = spanning_forest(around, strengths, levels, workers);
    }

    constexpr Index edges_ahead = 16;
    Merger merger(index, around, density, levels, rule);
    for (Index i = 0; i < std::ssize(edges); ++i) {
        if (i % nodes_per_task == 0) workers.checkpoint();
        if (i + edges_ahead < std::ssize(edges)) merger.prefetch(edges[i + edges_ahead]);
        merger.merge(edges[i]);
    }
    return merger.finish();
}

}  // namespace pyclust

#include "roundtrip/forest.hpp"

#include "base/ordering.hpp"
#include "graph/disjoint_sets.hpp"

namespace pyclust {
namespace {

constexpr float lowest_level = std::numeric_limits<float>::lowest();

// Boruvka's algorithm: in each round, every component takes its best edge to another. It leaves
// one edge per node to be sorted, where Kruskal's would sort them all.
class Forest {
   public:
    Forest(const Neighborhoods& around, const MatrixOf<float>& strengths,
           const std::vector<float>& core_levels)
        : around_(around),
          strengths_(strengths),
          levels_(core_levels),
          sets_(around.size()),
          components_(all_rows(around.size())),
          open_(components_),
          exits_(around.size()),
          choices_(around.size(), -1) {
        edges.reserve(around.size());
    }

    bool grow(Workers& workers) {
        workers.for_ranges(std::ssize(open_), nodes_per_task, [&](Index begin, Index end) {
            for (const Row node : std::span(open_).subspan(begin, end - begin)) {
                if (!joins_two(exits_[node])) exits_[node] = best_exit(node);
            }
        });
        std::erase_if(open_, [&](Row node) { return exits_[node].level == no_level; });

        for (const Row node : open_) {
            Row& choice = choices_[components_[node]];
            if (choice < 0 || exits_[node].comes_before(exits_[choice])) choice = node;
        }
        for (const Row node : open_) {
            if (choices_[components_[node]] != node) continue;
            choices_[components_[node]] = -1;
            const Row a = sets_.root(exits_[node].low);
            const Row b = sets_.root(exits_[node].high);
            if (a == b) continue;
            sets_.absorb(std::min(a, b), std::max(a, b));
            edges.push_back(exits_[node]);
        }
        // A component is named for its first node, which this loop has therefore renamed already.
        for (Row node = 0; node < around_.size(); ++node) {
            const Row old = components_[node];
            components_[node] = old == node ? sets_.root(node) : components_[old];
        }
        return !open_.empty();
    }

    std::vector<Edge> edges;

   private:
    bool joins_two(const Edge& edge) const {
        return components_[edge.low] != components_[edge.high];
    }

    Edge best_exit(Row node) const {
        const Row* others = around_.neighbors.row(node).data();
        const float* strengths = strengths_.row(node).data();
        Edge best;
        for (Index place = 0; place < around_.reach; ++place) {
            const Row other = others[place];
            // One test for both, which rules out most edges and is then well predicted.
            const bool is_inside = components_[other] == components_[node];
            if ((is_inside ? no_level : strengths[place]) < std::max(best.level, lowest_level))
                continue;
            const Edge edge{std::min({strengths[place], levels_[node], levels_[other]}),
                            strengths[place], std::min(node, other), std::max(node, other)};
            if (edge.comes_before(best)) best = edge;
        }
        return best.level == no_level ? Edge{} : best;
    }

    const Neighborhoods& around_;
    const MatrixOf<float>& strengths_;
    const std::vector<float>& levels_;
    DisjointSets sets_;
    std::vector<Row> components_;
    std::vector<Row> open_;     // the nodes that may still have an edge out of their component
    std::vector<Edge> exits_;   // per node, the best such edge
    std::vector<Row> choices_;  // per component, the node with the best exit
};

}  // namespace

std::vector<Edge> spanning_forest(const Neighborhoods& around, const MatrixOf<float>& strengths,
                                  const std::vector<float>& core_levels, Workers& workers) {
    Forest forest(around, strengths, core_levels);
    while (forest.grow(workers)) {
    }
    sort_by_key(
        forest.edges, [](const Edge& edge) { return ~ordered_bits(edge.level); },
        [](const Edge& a, const Edge& b) { return a.comes_before(b); });
    return std::move(forest.edges);
}

}  // namespace pyclust

#include "bindings/bindings.hpp"
#include "graph/cores.hpp"
#include "roundtrip/merge_tree.hpp"
#include "roundtrip/votes.hpp"

namespace pyclust {
namespace {

constexpr Index most_neighbors = std::numeric_limits<Rank>::max();

Neighbors neighbors_from(const Array<Row>& neighbors, Index nodes, Index reach, Workers& workers) {
    require(neighbors.ndim() == 2 && reach > 0 &&
                reach <= std::min<Index>(neighbors.shape(1), most_neighbors),
            "a reach within the neighbour lists");
    const auto all = span_of(neighbors);
    without_gil([&] {
        workers.for_ranges(std::ssize(all), 1 << 20, [&](Index begin, Index end) {
            require_below(all.subspan(begin, end - begin), nodes, "neighbours that exist");
        });
    });
    return {neighbors.data(), neighbors.shape(0), neighbors.shape(1)};
}

Distances distances_from(const Array<float>& distances, const Neighbors& neighbors) {
    require(distances.size() == neighbors.size(), "a distance per neighbour");
    return {distances.data(), neighbors.rows(), neighbors.cols()};
}

MatrixOf<Rank> ranks(const Array<Row>& lists, Index reach, Workers& workers) {
    const Neighbors neighbors = neighbors_from(lists, lists.shape(0), reach, workers);
    return without_gil([&] { return round_trip_ranks(neighbors, reach, workers); });
}

Array<Row> cores(const Array<Index>& starts, const Array<Row>& partners, Workers& workers) {
    const auto bounds = span_of(starts);
    require(!bounds.empty() && bounds.front() == 0 && std::ranges::is_sorted(bounds) &&
                bounds.back() == partners.size(),
            "a graph in compressed rows");
    require_below(span_of(partners), starts.size() - 1, "partners that exist");
    return array_of(without_gil([&] { return core_numbers(bounds, span_of(partners), workers); }));
}

py::dict merge_tree(const NeighborIndex& index, const Array<Row>& lists,
                    const Array<float>& distances, const Array<double>& weights,
                    const Array<bool>& in_background, Index width, Index reach,
                    float least_distance, float horizon, Index core_order, const SalienceRule& rule,
                    Workers& workers) {
    const Neighbors neighbors = neighbors_from(lists, index.size(), width, workers);
    require(neighbors.rows() == index.size() && weights.size() == index.size() &&
                in_background.size() == index.size(),
            "an entry per node");
    require(near_count <= reach && reach <= width && core_order > 0, "enough neighbours");
    const Neighborhoods around{neighbors,
                               distances_from(distances, neighbors),
                               span_of(weights),
                               span_of(in_background),
                               width,
                               reach,
                               least_distance,
                               horizon};

    const auto density = without_gil([&] { return Density(around, workers); });
    const auto tree = without_gil(
        [&] { return grow_merge_tree(index, around, density, core_order, rule, workers); });
    return py::dict("basins"_a = array_of(tree.basins), "merges"_a = array_of(tree.merges),
                    "roots"_a = array_of(tree.roots), "dimension"_a = density.dimension);
}

Voters voters_from(const Array<Row>& lists, const Array<float>& distances, Index reach,
                   float horizon, Index nodes, Workers& workers) {
    const Neighbors neighbors = neighbors_from(lists, nodes, reach, workers);
    return {neighbors, distances_from(distances, neighbors), reach, horizon};
}

py::tuple votes(const Array<Row>& lists, const Array<float>& distances, Index reach, float horizon,
                const Array<Row>& labels, const Array<Row>& own, Workers& workers) {
    const Voters voters = voters_from(lists, distances, reach, horizon, labels.size(), workers);
    require(own.size() == voters.neighbors.rows(), "a label per line");
    const Votes result =
        without_gil([&] { return count_votes(voters, span_of(labels), span_of(own), workers); });
    return py::make_tuple(array_of(result.labels), array_of(result.shares));
}

Array<Row> spread(const Array<Row>& lists, const Array<float>& distances, Index reach,
                  float horizon, const Array<Row>& labels, Workers& workers) {
    const Voters voters = voters_from(lists, distances, reach, horizon, labels.size(), workers);
    require(labels.size() == voters.neighbors.rows(), "a label per line");
    auto result = array_of(span_of(labels));
    const auto spreading = mutable_span_of(result);
    without_gil([&] { spread_labels(voters, spreading, workers); });
    return result;
}

}  // namespace

void bind_roundtrip(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(MergeTree::Merge, first_basin, second_basin, level, smaller_size,
                         guarded_salience, salience);
    PYBIND11_NUMPY_DTYPE(MergeTree::Root, basin, size, guarded_salience, salience);
    py::class_<SalienceRule>(module, "SalienceRule").def(py::init<double, double, double>());
    module.def("round_trip_ranks", &ranks);
    module.def("core_numbers", &cores);
    module.def("merge_tree", &merge_tree);
    module.def("count_votes", &votes);
    module.def("spread_labels", &spread);
}

}  // namespace pyclust

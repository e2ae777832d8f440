#include "bindings/bindings.hpp"
#include "distance/hierarchy.hpp"
#include "twostep/classic.hpp"
#include "twostep/search.hpp"

namespace pyclust {
namespace {

// SPSS adds each column's overall variance, which is 1 after standardising.
Metric classic_metric(Index numbers, Index slots, bool euclidean) {
    return {.added_variances = Vector::Ones(numbers), .slot_count = slots, .euclidean = euclidean};
}

py::tuple grow(const CodedTable& table, py::handle entries, py::handle noise, bool euclidean,
               const TreeOptions& options, Workers& workers) {
    require(options.branching > 1 && options.levels > 0 && options.most_entries > 1,
            "room to grow");
    const Index numbers = table.number_count();
    const Index slots = table.coding.slot_count;
    const TreeState before{features_from(entries, numbers, slots),
                           features_from(noise, numbers, slots), options.threshold};
    const TreeState after = without_gil([&] {
        return grow_tree(before, table, classic_metric(numbers, slots, euclidean), options,
                         workers);
    });
    return py::make_tuple(fields_of(after.entries), fields_of(after.noise), after.threshold);
}

Hierarchy merge_entries(py::handle entries, Index numbers, Index slots, bool euclidean,
                        Workers& workers) {
    const Metric metric = classic_metric(numbers, slots, euclidean);
    const ClusterFeatures features = features_from(entries, numbers, slots);
    require(features.size() > 0, "an entry");
    return without_gil([&] { return Hierarchy(unpack(features, metric), metric, workers); });
}

py::dict cut(const Hierarchy& hierarchy, Index clusters) {
    require(0 < clusters && clusters <= hierarchy.entry_count(), "a count up to the entries'");
    return fields_of(hierarchy.cut(clusters));
}

Array<Index> places(const Hierarchy& hierarchy, Index clusters) {
    require(0 < clusters && clusters <= hierarchy.entry_count(), "a count up to the entries'");
    return array_of(hierarchy.places(clusters));
}

py::dict assign(const CodedTable& table, py::handle clusters, bool euclidean, const Vector& cutoffs,
                const py::set& wanted, Workers& workers) {
    const Index numbers = table.number_count();
    const Index slots = table.coding.slot_count;
    const DistanceScorer scorer(features_from(clusters, numbers, slots),
                                classic_metric(numbers, slots, euclidean));
    return assign_to_arrays(table, scorer, cutoffs, wanted, workers);
}

py::list search(const CodedTable& table, const Vector& weights, const Vector& variance_floors,
                const Vector& level_shares, Index fewest, Index most,
                const std::vector<Shape>& shapes, const std::vector<Index>& leading_columns,
                Workers& workers) {
    require(weights.size() == table.view.rows && weights.size() > 0 && weights.minCoeff() > 0,
            "rows, with a positive weight each");
    require(variance_floors.size() == table.number_count(), "a floor per numeric column");
    require(level_shares.size() == table.coding.slot_count, "a share per slot");
    require(0 < fewest && fewest <= most, "a range of cluster counts");
    for (const Index column : leading_columns)
        require(0 <= column && column < table.number_count(), "numeric columns to lead");
    const auto solutions = without_gil([&] {
        return search_mixtures(
            WeightedRows(table, weights),
            {.variance_floors = variance_floors, .level_rows = level_shares, .column_starts = {}},
            {fewest, most, shapes, leading_columns}, workers);
    });
    py::list result;
    for (const Solution& solution : solutions) {
        result.append(py::make_tuple(solution.shape, fields_of(solution.mixture),
                                     solution.log_likelihood, solution.overlap));
    }
    return result;
}

}  // namespace

void bind_twostep(py::module_& module) {
    py::class_<TreeOptions>(module, "TreeOptions")
        .def(py::init<Index, Index, Index, double, double>(), "branching"_a, "levels"_a,
             "most_entries"_a, "threshold"_a, "noise_share"_a);
    py::class_<Hierarchy>(module, "Hierarchy")
        .def(py::init(&merge_entries))
        .def_property_readonly("costs", &Hierarchy::costs, py::return_value_policy::copy)
        .def_property_readonly("distances", &Hierarchy::distances, py::return_value_policy::copy)
        .def("places", &places)
        .def("cut", &cut);
    module.def("grow_tree", &grow);
    module.def("assign_to_features", &assign);
    module.def("search_mixtures", &search);
}

}  // namespace pyclust

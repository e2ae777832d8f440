#include "bindings/bindings.hpp"
#include "distance/feature_set.hpp"
#include "mcdc/ensemble.hpp"
#include "mixture/memberships.hpp"

namespace pyclust {
namespace {

void require_starts(const ColumnStarts& starts) {
    require(!starts.empty() && starts[0] == 0 &&
                std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end(),
            "columns with a level each");
}

ClusterFeatures counts_from(py::handle record, const ColumnStarts& starts) {
    require_starts(starts);
    const auto counts = record.attr("counts").cast<Vector>();
    require(counts.size() > 0 && counts.size() <= FeatureSet::most_places, "some clusters");
    ClusterFeatures result = empty_counts(counts.size(), 0);
    result.counts = counts;
    result.level_counts = matrix_field(record, "level_counts", counts.size(), starts.back());
    return result;
}

py::dict count_fields(const ClusterFeatures& counts) {
    return py::dict("counts"_a = counts.counts, "level_counts"_a = counts.level_counts);
}

std::unique_ptr<Ensemble> make_ensemble(const CodedTable& table, const Vector& weights,
                                        const ColumnStarts& starts,
                                        const CompetitionOptions& options, Index runs,
                                        std::uint64_t seed, Workers& workers) {
    require_starts(starts);
    require(table.number_count() == 0 && starts.back() == table.coding.slot_count,
            "categorical columns");
    require(weights.size() == table.view.rows && weights.size() > 0 && weights.minCoeff() > 0,
            "rows, with a positive weight each");
    require(runs > 0 && options.most_passes > 0 && options.first_clusters > 0 &&
                options.first_clusters <= FeatureSet::most_places,
            "a run, a pass and some clusters");
    return without_gil([&] {
        return std::make_unique<Ensemble>(WeightedRows(table, weights), starts, options, runs, seed,
                                          workers);
    });
}

// Per run, and per stage but the seeds': its count of clusters and its scores.
py::list stages(const Ensemble& ensemble) {
    py::list runs;
    for (const std::vector<Stage>& run : ensemble.runs()) {
        py::list lines;
        for (const Stage& stage : std::span(run).subspan(1))
            lines.append(py::make_tuple(stage.partition.size, stage.scores));
        runs.append(lines);
    }
    return runs;
}

py::list refined(const Ensemble& ensemble, const Consensus& consensus, py::handle record,
                 Index clusters, double smoothing, Workers& workers) {
    require(clusters > 0 &&
                consensus.partition.labels.size() == ensemble.runs()[0][0].partition.labels.size(),
            "this ensemble's consensus");
    const ClusterFeatures finest = counts_from(record, ensemble.starts());
    py::list result;
    for (const auto& counts : without_gil(
             [&] { return ensemble.refined(consensus, finest, clusters, smoothing, workers); })) {
        result.append(count_fields(counts));
    }
    return result;
}

}  // namespace

void bind_mcdc(py::module_& module) {
    using Released = py::call_guard<py::gil_scoped_release>;
    py::class_<CompetitionOptions>(module, "CompetitionOptions")
        .def(py::init<Index, Index, double, bool>());
    py::class_<Consensus>(module, "Consensus")
        .def_readonly("modes", &Consensus::modes, py::return_value_policy::copy)
        .def_readonly("weights", &Consensus::weights, py::return_value_policy::copy);
    py::class_<Ensemble>(module, "Ensemble")
        .def(py::init(&make_ensemble))
        .def("stages", &stages)
        .def(
            "consensus",
            [](const Ensemble& ensemble, Index clusters, Workers& workers) {
                require(clusters > 0, "a cluster");
                return ensemble.consensus(clusters, workers);
            },
            Released())
        .def("refined", &refined)
        .def("finest_level", [](const Ensemble& ensemble, double smoothing, Workers& workers) {
            return count_fields(
                without_gil([&] { return ensemble.finest_level(smoothing, workers); }));
        });

    module.def(
        "latent_classes", [](py::handle counts, const ColumnStarts& starts, double smoothing) {
            return fields_of(
                shares_from(counts_from(counts, starts), latent_class_priors(starts, smoothing)));
        });
    module.def("column_weights", [](py::handle counts, const ColumnStarts& starts) {
        return column_weights(counts_from(counts, starts), starts);
    });
    module.def("evidence", [](py::handle counts, const ColumnStarts& starts) {
        return evidence(counts_from(counts, starts), starts);
    });
    module.def("merge_clusters", [](py::handle record, const ColumnStarts& starts,
                                    bool counts_columns, Workers& workers) {
        const ClusterFeatures counts = counts_from(record, starts);
        return without_gil([&] { return merge_clusters(counts, starts, counts_columns, workers); });
    });
    module.def("count_memberships",
               [](const CodedTable& table, py::handle record, Workers& workers) {
                   const Mixture mixture = mixture_from(record, table);
                   require(mixture.size() > 0, "a cluster");
                   return count_fields(
                       without_gil([&] { return count_memberships(table, mixture, workers); }));
               });
}

}  // namespace pyclust

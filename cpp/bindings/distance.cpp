#include "bindings/bindings.hpp"
#include "distance/isolation.hpp"

namespace pyclust {
namespace {

Vector anchor_distances(const CodedTable& table, Index anchor_count, Index rank, Workers& workers) {
    require(0 < rank && rank <= anchor_count && anchor_count <= table.view.rows,
            "rank <= anchors <= rows");
    return without_gil([&] { return distances_to_anchors(table, anchor_count, rank, workers); });
}

}  // namespace

ClusterFeatures features_from(py::handle record, Index numbers, Index slots) {
    const auto counts = record.attr("counts").cast<Vector>();
    require((counts.array() > 0).all(), "positive counts");
    return {
        .counts = counts,
        .means = matrix_field(record, "means", counts.size(), numbers),
        .squared_deviations = matrix_field(record, "squared_deviations", counts.size(), numbers),
        .level_counts = matrix_field(record, "level_counts", counts.size(), slots)};
}

py::dict fields_of(const ClusterFeatures& features) {
    return py::dict("counts"_a = features.counts, "means"_a = features.means,
                    "squared_deviations"_a = features.squared_deviations,
                    "level_counts"_a = features.level_counts);
}

py::dict assign_to_arrays(const CodedTable& table, const Scorer& scorer, const Vector& cutoffs,
                          const py::set& wanted, Workers& workers) {
    const Index clusters = scorer.cluster_count();
    require(clusters > 0 && cutoffs.size() == clusters, "clusters, with a cutoff each");
    const auto rows_of = [&](const char* name) {
        return wanted.contains(name) ? table.view.rows : 0;
    };
    Array<std::int32_t> labels(table.view.rows);
    Array<bool> below_cutoff(table.view.rows);
    Array<double> best_scores(rows_of("best_scores"));
    Array<double> confidences(rows_of("confidences"));
    Array<double> probabilities({rows_of("probabilities"), clusters});
    const Assignment output{mutable_span_of(labels), mutable_span_of(below_cutoff),
                            mutable_span_of(best_scores), mutable_span_of(confidences),
                            mutable_span_of(probabilities)};
    without_gil([&] { assign_rows(table, scorer, cutoffs, output, workers); });
    return py::dict("labels"_a = labels, "outliers"_a = below_cutoff, "best_scores"_a = best_scores,
                    "confidences"_a = confidences, "probabilities"_a = probabilities);
}

void bind_distance(py::module_& module) { module.def("distances_to_anchors", &anchor_distances); }

}  // namespace pyclust

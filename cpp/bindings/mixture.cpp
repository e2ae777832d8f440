#include "bindings/bindings.hpp"
#include "mixture/em.hpp"

namespace pyclust {
namespace {

py::dict assign(const CodedTable& table, py::handle mixture, const Vector& cutoffs,
                const py::set& wanted, Workers& workers) {
    const MixtureScorer scorer(mixture_from(mixture, table));
    return assign_to_arrays(table, scorer, cutoffs, wanted, workers);
}

}  // namespace

Mixture mixture_from(py::handle record, const CodedTable& table) {
    const auto shares = record.attr("shares").cast<Vector>();
    const Index clusters = shares.size();
    const Index numbers = table.number_count();
    const Index whitened = py::len(record.attr("whitening")) > 0 ? numbers : 0;
    return {.shares = shares,
            .centres = matrix_field(record, "centres", clusters, numbers),
            .variances = matrix_field(record, "variances", clusters, numbers),
            .level_shares = matrix_field(record, "level_shares", clusters, table.coding.slot_count),
            .whitening = matrix_field(record, "whitening", whitened, whitened),
            .blur_penalties = matrix_field(record, "blur_penalties", clusters, 1)};
}

py::dict fields_of(const Mixture& mixture) {
    return py::dict("shares"_a = mixture.shares, "centres"_a = mixture.centres,
                    "variances"_a = mixture.variances, "level_shares"_a = mixture.level_shares,
                    "whitening"_a = mixture.whitening, "blur_penalties"_a = mixture.blur_penalties);
}

void bind_mixture(py::module_& module) {
    py::enum_<Shape>(module, "Shape").value("diagonal", Shape::diagonal).value("tied", Shape::tied);
    module.def("assign_to_mixture", &assign);
}

}  // namespace pyclust

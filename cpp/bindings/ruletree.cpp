#include "bindings/bindings.hpp"
#include "ruletree/beam.hpp"
#include "ruletree/k_means.hpp"
#include "ruletree/refinement.hpp"
#include "ruletree/splitter.hpp"
#include "ruletree/valley.hpp"

namespace pyclust {
namespace {

void require_levels(const TableView& table) {
    require(std::ranges::all_of(table.categories,
                                [](const auto& each) { return each.levels < most_bins; }),
            "fewer levels");
}

void require_tree(const RuleTree& tree, Index columns) {
    require(!tree.empty(), "a root");
    for (Index i = 0; i < std::ssize(tree); ++i) {
        const RuleNode& node = tree[i];
        require(node.is_leaf() || (i < std::min(node.left, node.right) &&
                                   std::max(node.left, node.right) < std::ssize(tree) &&
                                   node.cut.exists() && node.cut.column < columns),
                "children after their parents, and cuts in the table's columns");
    }
}

void require_fit(const RuleColumns& columns, const Targets& targets, const RuleTree& tree,
                 Index least_rows) {
    require(targets.rows() <= columns.rows && least_rows > 0,
            "targets for the first rows, and a row per leaf");
    require_tree(tree, columns.size());
}

RowList checked_rows(const Array<std::int32_t>& rows, Index limit) {
    require_below(span_of(rows), limit, "rows of the sample");
    return {rows.data(), rows.data() + rows.size()};
}

Cut make_cut(Index column, double threshold, const std::vector<std::size_t>& left_bins) {
    Cut cut{column, threshold, {}, 0};
    for (const std::size_t bin : left_bins) cut.left.set(bin);
    return cut;
}

std::vector<Index> left_bins(const Cut& cut) {
    std::vector<Index> bins;
    for (Index bin = 0; bin < most_bins; ++bin) {
        if (cut.left[bin]) bins.push_back(bin);
    }
    return bins;
}

Array<bool> goes_left(const RuleColumns& columns, const Array<std::int32_t>& rows, const Cut& cut) {
    require(cut.exists() && cut.column < columns.size(), "a cut in the table's columns");
    Array<bool> flags(rows.size());
    std::ranges::transform(checked_rows(rows, columns.rows), flags.mutable_data(), [&](Index row) {
        return columns.columns[cut.column].goes_left(cut, row);
    });
    return flags;
}

std::vector<Cut> best_cuts(const RuleColumns& columns, const Targets& targets,
                           const Array<std::int32_t>& rows, const std::vector<std::int32_t>& among,
                           Index least_rows) {
    require_fit(columns, targets, RuleTree(1), least_rows);
    require_below(among, columns.size(), "columns of the table");
    const RowList node = checked_rows(rows, targets.rows());
    const py::gil_scoped_release released;
    const Splitter splitter(columns, targets, node, least_rows, Goal::least_squares);
    std::vector<Cut> rough(among.size());
    std::ranges::transform(among, rough.begin(),
                           [&](Index column) { return splitter.rough_cut(column); });
    return splitter.best_of(std::move(rough), std::ssize(among));
}

// A purity and a cut for each line of `values`, of which only the given rows count.
Matrix find_valleys(const Array<double>& values, const Array<std::int32_t>& rows,
                    const Vector& repeats, Index least_rows, Index columns,
                    std::optional<double> through, Workers& workers) {
    require(values.ndim() == 2 && least_rows > 0 && columns > 0,
            "a matrix, a row per side and a column");
    require(repeats.size() == values.shape(0) && (repeats.array() >= 1).all(), "repeats per line");
    const Index length = values.shape(1);
    const RowList node = checked_rows(rows, length);
    const std::span<const double> cells = span_of(values);
    Matrix valleys(values.shape(0), 2);
    const py::gil_scoped_release released;
    workers.for_each(valleys.rows(), [&](Index i) {
        const auto line = cells.subspan(i * length, length);
        std::vector<double> sorted;
        sorted.reserve(node.size());
        for (const Index row : in_rising_order(node, line)) sorted.push_back(line[row]);
        const Valley valley = find_valley(sorted, {least_rows, columns, repeats[i], through});
        valleys.row(i) << valley.purity, valley.cut;
    });
    return valleys;
}

Array<std::int32_t> route_rows(const TableView& table, const RuleTree& tree, Workers& workers) {
    require_levels(table);
    require_tree(tree, std::ssize(table.numbers) + std::ssize(table.categories));
    Array<std::int32_t> leaves(table.rows);
    const auto output = mutable_span_of(leaves);
    without_gil([&] { route(table, tree, output, workers); });
    return leaves;
}

}  // namespace

void bind_ruletree(py::module_& module) {
    using Released = py::call_guard<py::gil_scoped_release>;
    module.attr("most_bins") = most_bins;
    py::enum_<Centre>(module, "Centre")
        .value("mean", Centre::mean)
        .value("majority", Centre::majority);
    py::class_<Cut>(module, "Cut")
        .def(py::init(&make_cut))
        .def_readonly("column", &Cut::column)
        .def_readonly("threshold", &Cut::threshold)
        .def_readonly("gain", &Cut::gain)
        .def_property_readonly("left_bins", &left_bins);
    py::class_<RuleNode>(module, "RuleNode")
        .def(py::init())
        .def(py::init<Cut, std::int32_t, std::int32_t>())
        .def_readonly("cut", &RuleNode::cut, py::return_value_policy::copy)
        .def_readonly("left", &RuleNode::left)
        .def_readonly("right", &RuleNode::right)
        .def_property_readonly("is_leaf", &RuleNode::is_leaf);
    py::class_<Targets>(module, "Targets")
        .def(py::init<const Eigen::Ref<const MatrixOf<float>>&>());
    py::class_<RuleColumns>(module, "RuleColumns")
        .def(py::init([](const TableView& table, Workers& workers) {
            require_levels(table);
            require(table.rows > 0, "a row");
            return without_gil([&] { return RuleColumns(table, workers); });
        }))
        .def("goes_left", &goes_left)
        .def("best_cuts", &best_cuts)
        .def(
            "grow",
            [](const RuleColumns& columns, const Targets& targets, const RuleTree& start,
               Index leaves, Index depth, Index least_rows, double balance, Index width,
               Workers& workers) {
                require_fit(columns, targets, start, least_rows);
                return grow_trees(columns, targets, start, {leaves, depth, least_rows, balance},
                                  width, workers);
            },
            Released())
        .def(
            "refine",
            [](const RuleColumns& columns, const Targets& targets, const RuleTree& tree,
               Index least_rows, Centre centre, Workers& workers) {
                require_fit(columns, targets, tree, least_rows);
                return refine_tree(columns, targets, tree, least_rows, centre, workers);
            },
            Released())
        .def(
            "cost",
            [](const RuleColumns& columns, const Targets& targets, const RuleTree& tree,
               Centre centre) {
                require_fit(columns, targets, tree, 1);
                return tree_cost(columns, targets, tree, centre);
            },
            Released());

    module.def("find_valleys", &find_valleys);
    module.def("route", &route_rows);
    module.def("k_means", [](const Targets& targets, Index clusters, Index runs, std::uint64_t seed,
                             Workers& workers) {
        require(targets.rows() > 0 && clusters > 0 && runs > 0, "a row, a cluster and a run");
        return array_of(
            without_gil([&] { return k_means(targets, clusters, runs, seed, workers); }));
    });
}

}  // namespace pyclust

#include "bindings/bindings.hpp"
#include "neighbors/descent.hpp"
#include "neighbors/distinct.hpp"
#include "neighbors/from_table.hpp"
#include "neighbors/round_trips.hpp"
#include "neighbors/silhouette.hpp"
#include "neighbors/sparse_index.hpp"
#include "neighbors/tile_index.hpp"
#include "neighbors/tree_index.hpp"

namespace pyclust {
namespace {

template <class Scalar>
PointsOf<Scalar> points_from(const Array<Scalar>& array) {
    require(array.ndim() == 2 && array.size() > 0, "a matrix of points");
    require(array.shape(0) <= std::numeric_limits<Row>::max(), "fewer rows");
    return {array.data(), array.shape(0), array.shape(1)};
}

std::vector<Row> rows_from(const Array<Row>& rows, Index limit) {
    require_below(span_of(rows), limit, "rows that exist");
    require(rows.size() > 0, "a row");
    return {rows.data(), rows.data() + rows.size()};
}

Terms terms_from(py::handle record, Index columns) {
    const auto ends = record.attr("ends").cast<std::array<Index, 4>>();
    auto weights = record.attr("weights").cast<std::vector<double>>();
    require(ends[0] >= 0 && std::ranges::is_sorted(ends) && ends[3] == columns &&
                std::ssize(weights) == columns,
            "a term and a weight for each column");
    return {ends[0],
            ends[1],
            ends[2],
            ends[3],
            std::move(weights),
            record.attr("takes_root").cast<bool>()};
}

// `distances` holds floats or doubles.
NeighborLists lists_from(Array<Row>& rows, py::array& distances, Index lines, Index candidates,
                         bool takes_root) {
    const bool is_short = py::isinstance<Array<float>>(distances);
    require(rows.ndim() == 2 && rows.shape(0) == lines && distances.size() == rows.size() &&
                (is_short || py::isinstance<Array<double>>(distances)),
            "a line of results per query");
    require(rows.shape(1) > 0 && rows.shape(1) <= candidates, "enough rows for the neighbours");
    void* values = distances.mutable_data();
    return {rows.shape(1), rows.mutable_data(), is_short ? nullptr : static_cast<double*>(values),
            is_short ? static_cast<float*>(values) : nullptr, takes_root};
}

Index search_own(const NeighborIndex& index, Array<Row>& rows, py::array& distances,
                 Numbering numbering, Index stride, Workers& workers) {
    require(stride > 0, "a positive stride");
    const Index lines =
        numbering == Numbering::rows ? std::ranges::max(index.order()) + 1 : index.size();
    const Request request{lists_from(rows, distances, lines, index.size() - 1, index.takes_root()),
                          numbering, stride};
    return without_gil([&] { return index.search_own(request, workers); });
}

template <class Searched, class Queries>
void search(const Searched& index, const Queries& queries, Array<Row>& rows, py::array& distances,
            Workers& workers) {
    require(queries.cols() == index.points().cols(), "queries as wide as the points");
    const Request request{
        lists_from(rows, distances, queries.rows(), index.size(), index.takes_root())};
    without_gil([&] { index.search(queries, request, workers); });
}

template <class Searched, class Scalar>
auto bind_dense_index(py::module_& module, const char* name) {
    return py::class_<Searched, NeighborIndex>(module, name)
        .def_property_readonly("points", &Searched::points)
        .def("search", [](const Searched& index, const Array<Scalar>& queries, Array<Row>& rows,
                          py::array& distances, Workers& workers) {
            search(index, points_from(queries), rows, distances, workers);
        });
}

template <class Scalar>
void bind_tile_index(py::module_& module, const char* name) {
    bind_dense_index<TileIndex<Scalar>, Scalar>(module, name)
        .def_property_readonly("sketch_width", &TileIndex<Scalar>::sketch_width)
        .def(py::init([](const Array<Scalar>& array, const Array<Row>& chosen, Workers& workers) {
            const auto points = points_from(array);
            const auto rows = rows_from(chosen, points.rows());
            return without_gil(
                [&] { return std::make_unique<TileIndex<Scalar>>(points, rows, workers); });
        }));
}

template <class Scalar>
py::tuple distinct_rows(const Array<Scalar>& array) {
    const auto points = points_from(array);
    const auto found = without_gil([&] { return find_distinct_rows(points); });
    return py::make_tuple(array_of(found.examples), array_of(found.of_row));
}

template <class Scalar>
void write(const TableView& table, const Vector& fills, const Vector& centres, const Vector& scales,
           Eigen::Ref<MatrixOf<Scalar>> points, Index first, Workers& workers) {
    const Index columns = std::ssize(table.numbers);
    require(points.rows() == table.rows && first >= 0 && first + columns <= points.cols() &&
                fills.size() == columns && centres.size() == columns && scales.size() == columns,
            "a place, fill, centre and scale per column");
    without_gil([&] {
        write_points<Scalar>(table, fills, centres, scales, points.middleCols(first, columns),
                             workers);
    });
}

Grouping grouping_from(const Array<Row>& clusters, const Array<double>& shares, Index rows) {
    const auto labels = span_of(clusters);
    require(rows > 0 && clusters.size() == rows && shares.size() == rows,
            "a cluster and a share per row");
    require(labels.front() == 0 && std::ranges::is_sorted(labels), "rows in order of cluster");
    return {labels, span_of(shares)};
}

py::tuple fields_of(const MeanDistances& means) {
    return py::make_tuple(array_of(means.own), array_of(means.other), array_of(means.nearest));
}

void bind_silhouette(py::module_& module) {
    module.def("mean_distances", [](const Array<double>& array, py::handle record,
                                    const Array<Row>& clusters, const Array<double>& shares,
                                    Workers& workers) {
        const auto points = points_from(array);
        const Terms terms = terms_from(record, points.cols());
        const Grouping grouping = grouping_from(clusters, shares, points.rows());
        return fields_of(
            without_gil([&] { return mean_distances(points, terms, grouping, workers); }));
    });
    module.def("sparse_mean_distances", [](const SparsePoints& points, bool takes_root,
                                           const Array<Row>& clusters, const Array<double>& shares,
                                           Workers& workers) {
        const Grouping grouping = grouping_from(clusters, shares, points.rows());
        return fields_of(
            without_gil([&] { return mean_distances(points, takes_root, grouping, workers); }));
    });
}

void bind_descent(const py::module_& module) {
    py::class_<Descent>(module, "Descent")
        .def(py::init(
                 [](const NeighborIndex& index, Index width, std::uint64_t seed, Workers& workers) {
                     require(width > 0 && width < index.size(), "enough rows for the neighbours");
                     return without_gil(
                         [&] { return std::make_unique<Descent>(index, width, seed, workers); });
                 }),
             py::keep_alive<1, 2>())
        .def("improve",
             [](Descent& descent, Index breadth, Workers& workers) {
                 require(breadth > 0 &&
                             breadth <=
                                 std::min<Index>(descent.width(), std::numeric_limits<Rank>::max()),
                         "a breadth within the width");
                 return without_gil([&] { return descent.improve(breadth, workers); });
             })
        .def("write", [](const Descent& descent, const Array<Row>& positions, Array<Row>& rows,
                         py::array& distances) {
            descent.write(rows_from(positions, descent.size()),
                          lists_from(rows, distances, positions.size(), descent.width(),
                                     descent.takes_root()));
        });
}

}  // namespace

void bind_neighbors(py::module_& module) {
    py::enum_<Numbering>(module, "Numbering")
        .value("rows", Numbering::rows)
        .value("positions", Numbering::positions);

    py::class_<NeighborIndex>(module, "NeighborIndex")
        .def_property_readonly("order",
                               [](const NeighborIndex& index) { return array_of(index.order()); })
        .def("search_own", &search_own);

    bind_dense_index<TreeIndex, double>(module, "TreeIndex")
        .def(py::init([](const Array<double>& array, const Array<Row>& chosen, py::handle record,
                         Workers& workers) {
            const auto points = points_from(array);
            const auto rows = rows_from(chosen, points.rows());
            const Terms terms = terms_from(record, points.cols());
            return without_gil(
                [&] { return std::make_unique<TreeIndex>(points, rows, terms, workers); });
        }));
    bind_tile_index<double>(module, "TileIndex");
    bind_tile_index<float>(module, "ShortTileIndex");
    py::class_<SparseIndex, NeighborIndex>(module, "SparseIndex")
        .def(py::init<const SparsePoints&>())
        .def("search", &search<SparseIndex, SparsePoints>);

    bind_descent(module);
    bind_silhouette(module);
    module.def("write_points", &write<double>);
    module.def("write_points", &write<float>);
    module.def("distinct_rows", &distinct_rows<double>);
    module.def("distinct_rows", &distinct_rows<float>);
}

}  // namespace pyclust

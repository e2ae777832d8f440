#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "base/bins.hpp"
#include "base/dispatch.hpp"
#include "base/sample.hpp"
#include "base/summary.hpp"
#include "base/tile.hpp"
#include "bindings/bindings.hpp"

namespace pyclust {
namespace {

CellType cell_type_of(const py::array& array) {
    if (py::isinstance<py::array_t<double>>(array)) return CellType::float64;
    if (py::isinstance<py::array_t<float>>(array)) return CellType::float32;
    if (py::isinstance<py::array_t<std::int64_t>>(array)) return CellType::int64;
    if (py::isinstance<py::array_t<std::int32_t>>(array)) return CellType::int32;
    if (py::isinstance<py::array_t<std::int16_t>>(array)) return CellType::int16;
    require(py::isinstance<py::array_t<std::int8_t>>(array), "floats or signed integers");
    return CellType::int8;
}

Cells cells_of(py::handle column, Index rows) {
    require(py::isinstance<py::array>(column), "an array");
    const auto array = py::reinterpret_borrow<py::array>(column);
    require(array.ndim() == 1 && array.size() == rows, "one cell per row");
    return {static_cast<const std::byte*>(array.data()), array.strides(0), cell_type_of(array)};
}

TableView make_view(Index rows, const py::tuple& numbers, const py::tuple& codes,
                    const std::vector<Index>& level_counts) {
    require(rows >= 0 && codes.size() == level_counts.size(), "a level count per column");
    TableView view{.rows = rows, .numbers = {}, .categories = {}};
    for (const py::handle column : numbers) view.numbers.push_back({cells_of(column, rows)});
    for (std::size_t i = 0; i < codes.size(); ++i) {
        view.categories.push_back({cells_of(codes[i], rows), level_counts[i]});
    }
    return view;
}

template <class Value>
void require_entry_per_level(const TableView& view, const std::vector<std::vector<Value>>& tables) {
    const auto fits = [](const CategoryColumn& column, const std::vector<Value>& table) {
        return std::ssize(table) == column.levels + 1;
    };
    require(std::ranges::equal(view.categories, tables, fits), "an entry per level and the blank");
}

CodedTable make_coded(const TableView& view, const Vector& fills, const Vector& centres,
                      const Vector& scales, const std::vector<std::vector<std::int32_t>>& slots,
                      Index slot_count) {
    const Index numbers = std::ssize(view.numbers);
    require(fills.size() == numbers && centres.size() == numbers && scales.size() == numbers,
            "a fill, centre and scale per numeric column");
    require_entry_per_level(view, slots);
    const auto in_range = [=](std::int32_t slot) { return slot >= 0 && slot <= slot_count; };
    for (const auto& column : slots) require(std::ranges::all_of(column, in_range), "valid slots");
    return {view, {fills, centres, scales, slots, slot_count}};
}

// The standardised numbers and the slots, a line per row.
std::pair<Matrix, MatrixOf<std::int32_t>> to_arrays(const CodedTable& table) {
    Matrix numbers(table.view.rows, table.number_count());
    MatrixOf<std::int32_t> slots(table.view.rows, std::ssize(table.view.categories));
    Tile tile;
    for (Index i = 0; i < table.tile_count(); ++i) {
        table.load(i, tile);
        numbers.middleRows(i * tile_rows, tile.rows) = tile.numbers.leftCols(tile.rows).transpose();
        slots.middleRows(i * tile_rows, tile.rows) = tile.slots.leftCols(tile.rows).transpose();
    }
    return {std::move(numbers), std::move(slots)};
}

std::unique_ptr<Workers> make_workers(int threads, Workers::Monitor report) {
    return std::make_unique<Workers>(threads, [report = std::move(report)](double share_done) {
        const py::gil_scoped_acquire acquired;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        report(share_done);
    });
}

py::dict summarise_table(const TableView& table, const Array<std::int32_t>& labels, Index groups,
                         Workers& workers) {
    require(groups > 0 && (labels.size() == table.rows || labels.size() == 0), "a label per row");
    const Summary summary =
        without_gil([&] { return summarise(table, span_of(labels), groups, workers); });
    const Moments& moments = summary.moments;
    return py::dict(
        "rows"_a = summary.rows, "level_counts"_a = summary.level_counts,
        "moments"_a = std::vector{moments.counts, moments.means, moments.squared_deviations,
                                  moments.minima, moments.maxima});
}

// The five matrices of Moments, in the order of its fields.
std::vector<Matrix> merge_moments(const std::vector<Matrix>& left,
                                  const std::vector<Matrix>& right) {
    require(left.size() == 5 && right.size() == 5, "five moments");
    const auto unpack = [&](const std::vector<Matrix>& fields) {
        for (const Matrix& field : fields) {
            require(field.rows() == left[0].rows() && field.cols() == left[0].cols(), "one shape");
        }
        Moments moments(0, 0);
        std::tie(moments.counts, moments.means, moments.squared_deviations, moments.minima,
                 moments.maxima) = std::tie(fields[0], fields[1], fields[2], fields[3], fields[4]);
        return moments;
    };
    Moments sum = unpack(left);
    sum.merge(unpack(right));
    return {sum.counts, sum.means, sum.squared_deviations, sum.minima, sum.maxima};
}

Array<std::int16_t> bin_column(const py::array& values, const std::vector<double>& edges,
                               Workers& workers) {
    require(edges.size() < std::numeric_limits<std::int16_t>::max(), "fewer edges");
    const NumberColumn column{cells_of(values, values.size())};
    Array<std::int16_t> bins(values.size());
    without_gil(
        [&, target = mutable_span_of(bins)] { bin_numbers(column, edges, target, workers); });
    return bins;
}

Array<Hash> hash_table(const TableView& table, const std::vector<std::vector<Hash>>& level_hashes,
                       Workers& workers) {
    require_entry_per_level(table, level_hashes);
    Array<Hash> hashes(table.rows);
    without_gil(
        [&, target = mutable_span_of(hashes)] { hash_rows(table, level_hashes, target, workers); });
    return hashes;
}

void require_buckets(const Array<std::uint32_t>& buckets) {
    require(std::has_single_bit(static_cast<std::size_t>(buckets.size())), "2^n buckets");
}

void count_in_buckets(const Array<Hash>& hashes, Array<std::uint32_t> counts, Workers& workers) {
    require_buckets(counts);
    without_gil(
        [&, target = mutable_span_of(counts)] { count_buckets(span_of(hashes), target, workers); });
}

Array<SampledRow> select(const Array<Hash>& hashes, const Array<double>& copies,
                         const Array<std::uint32_t>& expected_copies, Index size, double ceiling,
                         double most_expected, Hash seed, Workers& workers) {
    require_buckets(expected_copies);
    require(size > 0 && (copies.size() == hashes.size() || copies.size() == 0), "copies per hash");
    const auto rows = without_gil([&] {
        return select_rows(span_of(hashes), span_of(copies), span_of(expected_copies), size,
                           {.ceiling = ceiling, .most_expected = most_expected}, seed, workers);
    });
    return Array<SampledRow>(std::ssize(rows), rows.data());
}

void bind_simd(py::module_& module) {
    py::enum_<SimdPath>(module, "SimdPath")
        .value("baseline", SimdPath::baseline)
        .value("avx2", SimdPath::avx2)
        .value("avx512", SimdPath::avx512);
    module.def("supported_simd_paths", &supported_simd_paths);
    module.def("simd_path", [] { return active_simd_path.load(); });
    module.def("use_simd_path", [](SimdPath path) {
        require(path <= supported_simd_paths().back(), "a path that this processor has");
        active_simd_path = path;
    });
    active_simd_path = supported_simd_paths().back();
}

}  // namespace

void bind_base(py::module_& module) {
    PYBIND11_NUMPY_DTYPE(SampledRow, hash, key, row, copies);
    bind_simd(module);
    py::class_<Workers>(module, "Workers")
        .def(py::init(&make_workers))
        .def_property_readonly("threads", &Workers::threads);
    // Views hold bare pointers, so each keeps what it points into alive.
    py::class_<TableView>(module, "TableView")
        .def(py::init(&make_view), py::keep_alive<1, 3>(), py::keep_alive<1, 4>());
    py::class_<CodedTable>(module, "CodedTable")
        .def(py::init(&make_coded), py::keep_alive<1, 2>())
        .def("to_arrays", &to_arrays, py::call_guard<py::gil_scoped_release>());
    module.def("summarise", &summarise_table);
    module.def("merge_moments", &merge_moments);
    module.def("bin_numbers", &bin_column);
    module.def("hash_rows", &hash_table);
    module.def("count_buckets", &count_in_buckets, "hashes"_a, "counts"_a.noconvert(), "workers"_a);
    module.def("select_rows", &select);
}

}  // namespace pyclust

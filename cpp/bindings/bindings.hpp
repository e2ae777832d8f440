// What the binding files share. They check shapes, release the GIL and call; they hold no
// algorithm.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <string>

#include "distance/assignment.hpp"
#include "distance/cluster_feature.hpp"
#include "mixture/mixture.hpp"

namespace pyclust {

namespace py = pybind11;
using namespace py::literals;

void bind_base(py::module_& module);
void bind_distance(py::module_& module);
void bind_mcdc(py::module_& module);
void bind_mixture(py::module_& module);
void bind_neighbors(py::module_& module);
void bind_roundtrip(py::module_& module);
void bind_ruletree(py::module_& module);
void bind_twostep(py::module_& module);

template <class Scalar>
using Array = py::array_t<Scalar, py::array::c_style>;

template <class Scalar>
std::span<const Scalar> span_of(const Array<Scalar>& array) {
    return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class Scalar>
std::span<Scalar> mutable_span_of(Array<Scalar>& array) {
    return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

inline void require(bool holds, const std::string& expectation) {
    if (!holds) throw py::value_error("the core expected " + expectation);
}

inline void require_below(std::span<const std::int32_t> indices, Index limit,
                          const std::string& expectation) {
    // Without an early exit the loop is vectorised. Any failure sets the sign bit.
    const auto last = static_cast<std::int32_t>(limit - 1);
    std::uint32_t bits = 0;
    for (const std::int32_t index : indices) {
        bits |= static_cast<std::uint32_t>(index) | (static_cast<std::uint32_t>(last) - index);
    }
    require(bits >> 31U == 0, expectation);
}

template <class Values>
auto array_of(const Values& values) {
    return Array<typename Values::value_type>(std::ssize(values), values.data());
}

inline Matrix matrix_field(py::handle record, const char* name, Index rows, Index columns) {
    auto matrix = record.attr(name).cast<Matrix>();
    require(matrix.rows() == rows && matrix.cols() == columns,
            std::string("another shape of ") + name);
    return matrix;
}

template <class Work>
auto without_gil(const Work& work) {
    const py::gil_scoped_release released;
    return work();
}

ClusterFeatures features_from(py::handle record, Index numbers, Index slots);
Mixture mixture_from(py::handle record, const CodedTable& table);
py::dict fields_of(const ClusterFeatures& features);
py::dict fields_of(const Mixture& mixture);

// Runs assign_rows. `wanted` names the optional outputs; the others come back empty.
py::dict assign_to_arrays(const CodedTable& table, const Scorer& scorer, const Vector& cutoffs,
                          const py::set& wanted, Workers& workers);

}  // namespace pyclust

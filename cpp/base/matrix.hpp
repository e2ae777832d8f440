#pragma once

#include <Eigen/Core>
#include <cstdint>

namespace pyclust {

using Eigen::Index;
using Vector = Eigen::VectorXd;

// Row-major throughout, as NumPy is by default.
template <class Scalar>
using MatrixOf = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = MatrixOf<double>;

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

}  // namespace pyclust

// The values that a tree should make alike within each leaf.
#pragma once

#include "ruletree/columns.hpp"

namespace pyclust {

using Sums = Eigen::RowVectorXd;

// Each line starts with a 1, so that a sum of lines starts with their count. Zeros pad it to whole
// blocks.
class Targets {
   public:
    static constexpr Index narrow_block = 4, wide_block = 16;

    explicit Targets(const Eigen::Ref<const MatrixOf<float>>& values);

    Index rows() const { return lines_.rows(); }
    Index width() const { return lines_.cols(); }
    auto line(Index row) const { return lines_.row(row); }
    void set_first_value(Index row, float value) { lines_(row, 1) = value; }

    Sums sum(const RowList& node) const;

    // A line of sums for each bin of the column.
    MatrixOf<float> sums_by_bin(const RowList& node, const BinnedColumn& column) const;

    // The product of a row's line with one that is as wide.
    float dot(Index row, const float* other) const;

   private:
    MatrixOf<float> lines_;
};

}  // namespace pyclust

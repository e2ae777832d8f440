// Exact Euclidean search among sparse rows. A query meets only the rows with which it shares a
// column, and the shortest of the others.
#pragma once

#include <Eigen/SparseCore>

#include "neighbors/index.hpp"

namespace pyclust {

using SparsePoints = Eigen::SparseMatrix<double, Eigen::RowMajor>;

class SparseIndex : public NeighborIndex {
   public:
    // Within each row, columns must be in order and distinct.
    explicit SparseIndex(const SparsePoints& points);

    std::span<const Row> order() const override { return order_; }
    Index search_own(const Request& request, Workers& workers) const override;
    void measure(Row position, std::span<const Row> others, double* sums) const override;

    Index search(const SparsePoints& queries, const Request& request, Workers& workers) const;
    const SparsePoints& points() const { return points_; }

   private:
    class Searcher;

    SparsePoints points_;
    Eigen::SparseMatrix<double, Eigen::ColMajor> by_column_;
    Keys keys_;
    Vector squares_;  // of the rows' lengths
    std::vector<Row> order_, shortest_first_;
};

}  // namespace pyclust

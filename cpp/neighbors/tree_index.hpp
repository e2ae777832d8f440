// Exact search in few dimensions, and with any mix of terms: a kd-tree that eight queries walk
// together, one in each lane.
#pragma once

#include "neighbors/index.hpp"

namespace pyclust {

class TreeIndex : public NeighborIndex {
   public:
    TreeIndex(const Points& points, std::span<const Row> rows, Terms terms, Workers& workers);

    std::span<const Row> order() const override { return tree_.order; }
    bool takes_root() const override { return terms_.takes_root; }
    Index search_own(const Request& request, Workers& workers) const override;
    void measure(Row position, std::span<const Row> others, double* sums) const override;

    void search(const Points& queries, const Request& request, Workers& workers) const;
    const Matrix& points() const { return tree_.ordered; }

   private:
    Terms terms_;
    KdTree tree_;
};

}  // namespace pyclust

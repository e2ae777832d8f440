// Puts points in an order in which near ones are close together, with a box around each run.
#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

struct KdTree {
    struct Node {
        Row begin, end;   // positions in the tree's order
        Row first_child;  // the second follows it; 0 for a leaf

        Index size() const { return end - begin; }
        bool is_leaf() const { return first_child == 0; }
    };

    // Nearly all leaves are full.
    KdTree(const Points& points, const Terms& terms, Index leaf_size, Workers& workers);

    // For points that were these rows of a larger matrix. Their numbers there have not shaped the
    // tree, so it does not depend on the order of that matrix.
    void rename(std::span<const Row> rows) {
        for (Row& row : order) row = rows[row];
    }

    const double* lows(Index node) const { return boxes.row(node).data(); }
    const double* highs(Index node) const { return lows(node) + ordered.cols(); }

    // Per node, the least of its positions' numbers. It settles ties without a visit.
    std::vector<Row> least_in_nodes(std::span<const Row> numbers) const;

    std::vector<Row> order;  // the row at each position
    Matrix ordered;          // the point at each position
    std::vector<Node> nodes;
    std::vector<Node> leaves;  // by position
    Matrix boxes;
};

std::vector<Row> all_rows(Index count);

}  // namespace pyclust

// NN-descent (Dong, Charikar and Li, 2011): a neighbour's neighbour is likely a neighbour.
//
// Each row collects its own candidates and changes only its own list, so no result depends on the
// threads. Rows are numbered by their position in the index.
#pragma once

#include "neighbors/index.hpp"
#include "neighbors/shortlist.hpp"

namespace pyclust {

class Descent {
   public:
    // Keeps `width` neighbours per row, and starts from the leaves of random-projection trees.
    Descent(const NeighborIndex& index, Index width, std::uint64_t seed, Workers& workers);

    // One round, which follows each row's `breadth` nearest and as many that lead to it. Returns
    // how many pairs it measured.
    Index improve(Index breadth, Workers& workers);

    // The lists of the given positions, one after another.
    void write(std::span<const Row> positions, const NeighborLists& lists) const;

    Index size() const { return keys_.rows(); }
    Index width() const { return keys_.cols(); }
    bool takes_root() const { return index_.takes_root(); }

   private:
    // Per row, the rows that it is linked with. Those that are new in this round come first.
    struct Links {
        MatrixOf<Row> rows;
        std::vector<Row> counts, fresh_counts;

        std::span<const Row> all(Index row) const {
            return {rows.row(row).data(), static_cast<std::size_t>(counts[row])};
        }
        std::span<const Row> fresh(Index row) const { return all(row).first(fresh_counts[row]); }
    };

    void compare_all(std::span<const Row> rows);
    void link(Index breadth, Workers& workers);
    void offer(Row row, std::span<const Row> candidates, std::span<const double> sums,
               Shortlist& shortlist);
    void collect(Row row, std::vector<Row>& last_seen_by, std::vector<Row>& candidates) const;

    const NeighborIndex& index_;
    Keys coder_;
    Matrix keys_;
    Links links_;
};

}  // namespace pyclust

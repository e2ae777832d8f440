#pragma once

#include "neighbors/kd_tree.hpp"

namespace pyclust {

class DisjointSets {
   public:
    explicit DisjointSets(Index count) : parents_(all_rows(count)) {}

    Row root(Row item) {
        while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
        return item;
    }

    // Both must be roots. The caller chooses which one stays, best the larger set's.
    void absorb(Row staying, Row leaving) { parents_[leaving] = staying; }

    void prefetch(Row item) const { __builtin_prefetch(&parents_[item]); }

   private:
    std::vector<Row> parents_;
};

}  // namespace pyclust

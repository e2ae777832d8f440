// Refined mode's search: the best mixture for every cluster count in a range.
//
// EM finds only the optimum nearest to its start. Each count gets three starts: the cuts of two
// TwoStep hierarchies, one led by the categories and one by the numbers, and the solution for one
// cluster more without its most dispensable cluster.
#pragma once

#include <vector>

#include "mixture/em.hpp"

namespace pyclust {

struct SearchOptions {
    // Both are lowered if the rows cannot be split into so many clusters.
    Index fewest_clusters = 1;
    Index most_clusters = 16;
    std::vector<Shape> shapes;
    // If any, a further hierarchy goes by these numeric columns alone.
    std::vector<Index> leading_columns;
};

struct Solution {
    Shape shape = Shape::diagonal;
    Mixture mixture;
    double log_likelihood = 0;
    double overlap = 0;  // see Overlaps::largest
};

// One solution per shape and count.
std::vector<Solution> search_mixtures(const WeightedRows& rows, const Priors& priors,
                                      const SearchOptions& options, Workers& workers);

}  // namespace pyclust

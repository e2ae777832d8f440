// Expectation-maximisation for a Mixture, on weighted rows.
//
// An iteration costs rows x clusters x columns, plus columns^3 for the tied shape.
#pragma once

#include <cstdint>
#include <limits>

#include "distance/cluster_feature.hpp"
#include "mixture/mixture.hpp"

namespace pyclust {

enum class Shape : std::uint8_t {
    diagonal,  // a variance per cluster and column
    tied,      // one full covariance for all clusters, which absorbs correlated columns
};

struct Priors {
    // Added to each column's variance, so that no cluster collapses onto tied values.
    Vector variance_floors;
    // Every cluster gets so many extra rows of each level, so that none is impossible in it.
    Vector level_rows;
    // Where each categorical column's slots start, and the last one's end. This is needed only if
    // blanks are skipped. Otherwise `level_rows` must add up to 1 in each column.
    std::vector<Index> column_starts;
    double cluster_rows = 0;  // extra rows for each cluster's share
};

struct MixtureFit {
    Mixture mixture;
    double log_likelihood = -std::numeric_limits<double>::infinity();
    ClusterFeatures memberships;  // the rows, weighted by their probabilities under `mixture`
    bool converged = false;
};

struct Overlaps {
    Index most_dispensable;  // the cluster whose removal would cost the least likelihood
    // Over all pairs, the largest share of a cluster's weight that the other would take if both
    // drew their rows by the probabilities. It is near 0 when all clusters are apart.
    double largest;
};

// The part of the M step that concerns the clusters' shares and levels.
Mixture shares_from(const ClusterFeatures& memberships, const Priors& priors);

class Em {
   public:
    // `rows` and `priors` must outlive this.
    Em(const WeightedRows& rows, const Priors& priors, Shape shape);

    Mixture maximise(const ClusterFeatures& memberships) const;
    MixtureFit expect(Mixture mixture) const;

    // Iterates until the log-likelihood per row gains less than 1e-4.
    void improve(MixtureFit& fit, int most_iterations, Workers& workers) const;

    Overlaps overlaps(const Mixture& mixture) const;

   private:
    void score(const MixtureScorer& scorer, const Tile& tile, TileValues& scores) const;

    const WeightedRows& rows_;
    const Priors& priors_;
    Shape shape_;
    Matrix scatter_;  // the weighted sum of row * row', for the tied shape
};

}  // namespace pyclust

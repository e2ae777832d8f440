// Several runs of the competition on one sample, and the latent class models that they lead to.
#pragma once

#include "mcdc/competition.hpp"
#include "mcdc/consensus.hpp"
#include "mixture/em.hpp"

namespace pyclust {

// Laplace smoothing: `smoothing` extra rows of each level in each cluster.
Priors latent_class_priors(const ColumnStarts& starts, double smoothing);

class Ensemble {
   public:
    Ensemble(WeightedRows rows, ColumnStarts starts, const CompetitionOptions& options, Index runs,
             std::uint64_t seed, Workers& workers);

    const std::vector<std::vector<Stage>>& runs() const { return runs_; }
    const ColumnStarts& starts() const { return starts_; }

    // Of all stages but the seeds'.
    Consensus consensus(Index clusters, Workers& workers) const;

    // The memberships after EM from the consensus, each run and the finest level, the best fit
    // first.
    std::vector<ClusterFeatures> refined(const Consensus& consensus, const ClusterFeatures& finest,
                                         Index clusters, double smoothing, Workers& workers) const;

    // The memberships in the model with the most evidence, whatever its count of clusters.
    ClusterFeatures finest_level(double smoothing, Workers& workers) const;

   private:
    struct Judged {
        ClusterFeatures counts;
        double evidence;
    };

    Judged descend(const Em& engine, ClusterFeatures counts, Workers& workers) const;

    WeightedRows rows_;
    ColumnStarts starts_;
    std::vector<std::vector<Stage>> runs_;
};

}  // namespace pyclust

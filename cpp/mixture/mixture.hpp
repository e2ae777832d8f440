// A mixture in which a cluster is Gaussian in the numbers and has its own shares of every level.
#pragma once

#include "distance/assignment.hpp"
#include "distance/level_table.hpp"

namespace pyclust {

// Numbers are first multiplied by `whitening`; in that space they are independent within a cluster.
struct Mixture {
    Vector shares;
    Matrix centres, variances;  // clusters x numeric columns
    Matrix level_shares;        // clusters x slots
    Matrix whitening;           // lower triangular, or empty for none

    // Each row is scored as if blurred by the variance floor. That lowers its log-density in a
    // cluster by this much, and makes "variance plus floor" the exact maximum of the likelihood.
    Vector blur_penalties;

    Index size() const { return shares.size(); }

    // The same mixture without one cluster.
    Mixture without(Index cluster) const;
};

// Scores are ln(share * density) - blur penalty.
class MixtureScorer : public Scorer {
   public:
    explicit MixtureScorer(const Mixture& mixture);

    Index cluster_count() const override { return offsets_.size(); }
    void score(Tile& tile, TileValues& scores) const override;

    // For a mixture whose variances are all 1: the scores plus |whitened row|^2 / 2. That term is
    // the same in every cluster, and without it a row costs time linear, not square, in the
    // columns.
    void score_linear_part(const Tile& tile, TileValues& scores) const;

    // For a mixture without whitening, or a tile that is whitened already.
    void score_whitened(const Tile& tile, TileValues& scores) const;

   private:
    Matrix whitening_, centres_, weights_, slopes_;
    LevelTable level_scores_;
    Vector offsets_, intercepts_;
};

}  // namespace pyclust

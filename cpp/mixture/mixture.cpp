#include "mixture/mixture.hpp"

#include <numbers>
#include <numeric>
#include <vector>

#include "distance/tile_kernels.hpp"

namespace pyclust {
namespace {

void fill_lines(TileValues& scores, const Vector& values) {
    for (Index line = 0; line < scores.rows(); ++line) scores.row(line).setConstant(values[line]);
}

}  // namespace

Mixture Mixture::without(Index cluster) const {
    std::vector<Index> kept(size());
    std::iota(kept.begin(), kept.end(), 0);
    kept.erase(kept.begin() + cluster);
    return {.shares = shares(kept) / shares(kept).sum(),
            .centres = centres(kept, Eigen::all),
            .variances = variances(kept, Eigen::all),
            .level_shares = level_shares(kept, Eigen::all),
            .whitening = whitening,
            .blur_penalties = blur_penalties(kept)};
}

MixtureScorer::MixtureScorer(const Mixture& mixture)
    : whitening_(mixture.whitening),
      centres_(mixture.centres),
      weights_(-0.5 / mixture.variances.array()),
      level_scores_(mixture.level_shares.array().log()) {
    const Matrix log_variances = (2 * std::numbers::pi * mixture.variances).array().log();
    offsets_ = mixture.shares.array().log() + whitening_.diagonal().array().log().sum();
    offsets_ -= log_variances.rowwise().sum() / 2 + mixture.blur_penalties;
    if (whitening_.size() > 0) {
        slopes_ = centres_ * whitening_;
        intercepts_ = offsets_ - centres_.rowwise().squaredNorm() / 2;
    }
}

void MixtureScorer::score(Tile& tile, TileValues& scores) const {
    if (whitening_.size() > 0) {
        TileValues whitened = TileValues::Zero(tile.numbers.rows(), tile_rows);
        add_products(tile.numbers, whitening_, whitened);
        tile.numbers.swap(whitened);
    }
    score_whitened(tile, scores);
}

void MixtureScorer::score_whitened(const Tile& tile, TileValues& scores) const {
    fill_lines(scores, offsets_);
    add_squared_distances(tile.numbers, centres_, weights_, scores);
    level_scores_.add_scores(tile.slots, scores);
}

void MixtureScorer::score_linear_part(const Tile& tile, TileValues& scores) const {
    fill_lines(scores, intercepts_);
    add_products(tile.numbers, slopes_, scores);
    level_scores_.add_scores(tile.slots, scores);
}

}  // namespace pyclust

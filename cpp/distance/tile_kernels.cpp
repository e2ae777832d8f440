#include "distance/tile_kernels.hpp"

#include <array>

#include "base/dispatch.hpp"
#include "base/lane_math.hpp"

namespace pyclust {
namespace {

// Independent sums in flight, enough to hide the latency of an addition.
constexpr Index chains = 4;

// scores(cluster, row) += sum over columns of term(value, cluster * columns + column)
template <class Term>
void add_terms(const TileValues& values, TileValues& scores, Term term) {
    const Index columns = values.rows();
    const Index clusters = scores.rows();
    const double* input = values.data();
    double* output = scores.data();
    with_lanes([=]<class Lanes>() PYCLUST_INLINE {
        for (Index row = 0; row < tile_rows; row += chains * lane_count) {
            for (Index cluster = 0; cluster < clusters; ++cluster) {
                std::array<Lanes, chains> sums{0.0, 0.0, 0.0, 0.0};
                for (Index column = 0; column < columns; ++column) {
                    const double* line = input + column * tile_rows + row;
                    for (Index chain = 0; chain < chains; ++chain) {
                        const Lanes value = Lanes::load(line + chain * lane_count);
                        sums[chain] = sums[chain] + term(value, cluster * columns + column);
                    }
                }
                for (Index chain = 0; chain < chains; ++chain) {
                    sums[chain].add_to(output + cluster * tile_rows + row + chain * lane_count);
                }
            }
        }
    });
}

template <bool WithSquares>
void add_weighted(const TileValues& values, const TileValues& weights, double* sums,
                  double* squares) {
    const Index columns = values.rows();
    const Index clusters = weights.rows();
    with_lanes([=, &values, &weights]<class Lanes>() PYCLUST_INLINE {
        for (Index column = 0; column < columns; ++column) {
            const double* line = values.data() + column * tile_rows;
            for (Index cluster = 0; cluster < clusters; ++cluster) {
                const double* weight = weights.data() + cluster * tile_rows;
                Lanes sum = 0.0, square = 0.0;
                for (Index row = 0; row < tile_rows; row += lane_count) {
                    const Lanes value = Lanes::load(line + row);
                    const Lanes weighted = value * Lanes::load(weight + row);
                    sum = sum + weighted;
                    if constexpr (WithSquares) square = square + weighted * value;
                }
                const Index place = (column * clusters + cluster) * lane_count;
                sum.add_to(sums + place);
                if constexpr (WithSquares) square.add_to(squares + place);
            }
        }
    });
}

}  // namespace

void add_squared_distances(const TileValues& values, const Matrix& centres, const Matrix& weights,
                           TileValues& scores) {
    add_terms(values, scores,
              [centre = centres.data(), weight = weights.data()](const auto& value, Index place)
                  PYCLUST_INLINE {
                      const auto gap = value - centre[place];
                      return gap * gap * weight[place];
                  });
}

void add_products(const TileValues& values, const Matrix& coefficients, TileValues& scores) {
    add_terms(values, scores,
              [coefficient = coefficients.data()](const auto& value, Index place)
                  PYCLUST_INLINE { return value * coefficient[place]; });
}

WeightedSums::WeightedSums(Index clusters, Index columns, bool with_squares)
    : clusters_(clusters),
      columns_(columns),
      with_squares_(with_squares),
      sums_(Matrix::Zero(columns * clusters, lane_count)),
      squares_(sums_) {}

void WeightedSums::add(const TileValues& values, const TileValues& weights) {
    if (with_squares_) return add_weighted<true>(values, weights, sums_.data(), squares_.data());
    add_weighted<false>(values, weights, sums_.data(), nullptr);
}

Matrix WeightedSums::totals(const Matrix& lanes) const {
    const Vector flat = lanes.rowwise().sum();
    return flat.reshaped<Eigen::ColMajor>(clusters_, columns_);
}

void find_best(const TileValues& scores, TileLine& best_clusters, TileLine& best_scores) {
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        for (Index row = 0; row < tile_rows; row += lane_count) {
            Lanes best = Lanes::load(&scores(0, row));
            Lanes winner = 0.0;
            for (Index cluster = 1; cluster < scores.rows(); ++cluster) {
                const Lanes raised = max(Lanes::load(&scores(cluster, row)), best);
                winner = where_equal(raised, best, winner, static_cast<double>(cluster));
                best = raised;
            }
            best.store(&best_scores[row]);
            winner.store(&best_clusters[row]);
        }
    });
}

TileLine softmax(TileValues& scores, const TileLine& weights) {
    TileLine log_sums;
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        double* const first = scores.data();
        const double* const end = first + scores.size();
        for (Index row = 0; row < tile_rows; row += lane_count) {
            Lanes best = Lanes::load(first + row);
            for (const double* line = first; line != end; line += tile_rows) {
                best = max(best, Lanes::load(line + row));
            }
            Lanes sum = 0.0;
            for (double* line = first; line != end; line += tile_rows) {
                const Lanes odds = exp_of_negative(Lanes::load(line + row) - best);
                odds.store(line + row);
                sum = sum + odds;
            }
            const Lanes factor = Lanes::load(&weights[row]) / sum;
            for (double* line = first; line != end; line += tile_rows) {
                (Lanes::load(line + row) * factor).store(line + row);
            }
            (best + log(sum)).store(&log_sums[row]);
        }
    });
    return log_sums;
}

void take_logarithms(TileValues& values) {
    with_lanes([first = values.data(), size = values.size()]<class Lanes>() PYCLUST_INLINE {
        for (Index i = 0; i < size; i += lane_count) log(Lanes::load(first + i)).store(first + i);
    });
}

}  // namespace pyclust

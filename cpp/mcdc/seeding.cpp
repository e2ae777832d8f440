#include "mcdc/seeding.hpp"

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

using Differences = std::array<std::int32_t, tile_rows>;

Differences count_differences(const TileSlots& slots, const Eigen::VectorXi& seed) {
    Differences differences{};
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        using Slots = typename Register<std::int32_t, Lanes::register_bytes>::Type;
        for (std::size_t row = 0; row < tile_rows; row += sizeof(Slots) / sizeof(std::int32_t)) {
            Slots sums{};
            for (Index column = 0; column < seed.size(); ++column) {
                Slots values;
                std::memcpy(&values, slots.row(column).data() + row, sizeof(Slots));
                sums -= values != seed[column];  // true is -1
            }
            std::memcpy(&differences[row], &sums, sizeof(Slots));
        }
    });
    return differences;
}

}  // namespace

Vector flat_weights(const WeightedRows& rows) {
    Vector weights(std::ssize(rows.tiles) * tile_rows);
    for (Index i = 0; i < std::ssize(rows.tiles); ++i)
        weights.segment<tile_rows>(i * tile_rows) = rows.weights[i];
    return weights;
}

Seeding plant_seeds(const WeightedRows& rows, Index count, const NextSeed& next, Workers& workers) {
    Vector distances = (flat_weights(rows).array() > 0).cast<double>();
    Seeding result{{}, {0, std::vector<std::int32_t>(distances.size())}};
    for (std::int32_t label = 0; label < count && distances.any(); ++label) {
        const Index seed = result.seeds.emplace_back(next(distances));
        const Eigen::VectorXi levels = rows.tiles[seed / tile_rows].slots.col(seed % tile_rows);
        if (label == 0) distances *= static_cast<double>(levels.size() + 1);
        for (Index i = 0; i < std::ssize(rows.tiles); ++i) {
            const Differences differences = count_differences(rows.tiles[i].slots, levels);
            double* least = &distances[i * tile_rows];
            std::int32_t* labels = &result.nearest.labels[i * tile_rows];
            for (Index row = 0; row < tile_rows; ++row) {
                labels[row] += (label - labels[row]) * (differences[row] < least[row] ? 1 : 0);
                least[row] = std::min<double>(least[row], differences[row]);
            }
        }
        workers.checkpoint();
    }
    result.nearest.size = std::ssize(result.seeds);
    return result;
}

}  // namespace pyclust

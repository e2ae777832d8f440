#include "neighbors/round_trips.hpp"

#include <bit>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

// From 1, or 0 if it is absent. `line` may be read up to a whole register past `reach`.
template <class Lanes>
PYCLUST_INLINE inline Index rank_in(const Row* line, Index reach, Row wanted) {
    using Rows = typename Register<Row, Lanes::register_bytes>::Type;
    using Floats = typename Register<float, Lanes::register_bytes>::Type;
    constexpr Index width = sizeof(Rows) / sizeof(Row);
    Index rank = 0;
    // From the back and without a branch, as where the match lies cannot be foreseen.
    for (Index first = (reach - 1) / width * width; first >= 0; first -= width) {
        Rows rows;
        std::memcpy(&rows, line + first, sizeof(Rows));
        const Floats minus_one_at_match = __builtin_convertvector(rows == wanted, Floats);
        const std::uint32_t matches = bits_where_less(minus_one_at_match, Floats{});
        rank += (first + std::countr_zero(matches) + 1 - rank) * Index{matches != 0};
    }
    return rank * Index{rank <= reach};
}

}  // namespace

MatrixOf<Rank> round_trip_ranks(const Neighbors& neighbors, Index reach, Workers& workers) {
    // The last lines are read from a padded copy.
    constexpr Index overrun = 16;
    const Index width = neighbors.cols();
    const Index first_copied = std::max<Index>(0, neighbors.rows() - overrun);
    std::vector<Row> copied(neighbors.row(first_copied).data(),
                            neighbors.data() + neighbors.size());
    copied.resize(copied.size() + overrun);

    MatrixOf<Rank> ranks(neighbors.rows(), reach);
    workers.for_ranges(neighbors.rows(), 4096, [&](Index begin, Index end) {
        with_lanes([&]<class Lanes>() PYCLUST_INLINE {
            const Row* const lines = neighbors.data();
            for (Index node = begin; node < end; ++node) {
                Rank* const target = ranks.row(node).data();
                for (Index place = 0; place < reach; ++place) {
                    const Index other = lines[node * width + place];
                    const Row* line = other < first_copied
                                          ? lines + other * width
                                          : &copied[(other - first_copied) * width];
                    const Index back = rank_in<Lanes>(line, reach, static_cast<Row>(node));
                    target[place] = static_cast<Rank>(std::max(back, place + 1) * Index{back != 0});
                }
            }
        });
    });
    return ranks;
}

}  // namespace pyclust

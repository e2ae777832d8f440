#include "neighbors/shortlist.hpp"

#include <utility>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

constexpr Index batch = LaneShortlists::batch;

template <class Lanes>
using Batch = std::array<Lanes, batch>;

// Pairs of places. Putting each pair in order, one after another, sorts the batch.
template <std::size_t Size>
using Network = std::array<std::pair<Index, Index>, Size>;

// Batcher's odd-even merge sort.
constexpr auto sorting_network = [] {
    Network<63> pairs{};
    std::size_t count = 0;
    for (Index run = 1; run < batch; run *= 2) {
        for (Index step = run; step > 0; step /= 2) {
            for (Index i = step % run; i + step < batch; ++i) {
                const bool is_lower = (i - step % run) / step % 2 == 0;
                if (is_lower && i / (2 * run) == (i + step) / (2 * run))
                    pairs[count++] = {i, i + step};
            }
        }
    }
    return pairs;
}();

// Sorts a batch that rises and then falls, or the reverse.
constexpr auto bitonic_network = [] {
    Network<32> pairs{};
    std::size_t count = 0;
    for (Index step = batch / 2; step > 0; step /= 2) {
        for (Index i = 0; i < batch; ++i) {
            if (i / step % 2 == 0) pairs[count++] = {i, i + step};
        }
    }
    return pairs;
}();

template <class Lanes, std::size_t Size>
PYCLUST_INLINE inline void sort_by(const Network<Size>& network, Batch<Lanes>& keys) {
#pragma GCC unroll 64
    for (std::size_t i = 0; i < Size; ++i) {
        const Lanes a = keys[network[i].first];
        const Lanes b = keys[network[i].second];
        keys[network[i].first] = min(a, b);
        keys[network[i].second] = max(a, b);
    }
}

}  // namespace

Index LaneShortlists::take_batch(Index count) {
    if (count < batch) waiting_.middleRows(count, batch - count).setConstant(infinity);
    const Index first = std::max<Index>(count - batch, 0);

    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        Batch<Lanes> larger;
#pragma GCC unroll 16
        for (Index i = 0; i < batch; ++i) larger[i] = Lanes::load(waiting(first + i));
        sort_by(sorting_network, larger);

        // Each kept batch takes the smaller half of itself and the newcomers, and passes on the
        // rest.
        for (Index start = 0; start < kept_.rows(); start += batch) {
            double* kept = kept_.row(start).data();
            if (!any_less(larger[0], Lanes::load(kept + (batch - 1) * lane_count))) continue;
            Batch<Lanes> smaller;
#pragma GCC unroll 16
            for (Index i = 0; i < batch; ++i) {
                const Lanes opposite = Lanes::load(kept + (batch - 1 - i) * lane_count);
                smaller[i] = min(larger[i], opposite);
                larger[i] = max(larger[i], opposite);
            }
            sort_by(bitonic_network, smaller);
#pragma GCC unroll 16
            for (Index i = 0; i < batch; ++i) smaller[i].store(kept + i * lane_count);
            if (start + batch < kept_.rows()) sort_by(bitonic_network, larger);
        }
    });
    return first;
}

}  // namespace pyclust

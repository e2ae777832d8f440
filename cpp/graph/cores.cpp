#include "graph/cores.hpp"

#include <numeric>

namespace pyclust {

// Bucket peeling (Batagelj and Zaversnik, 2003): nodes leave in the order of their present degree.
std::vector<Row> core_numbers(std::span<const Index> starts, std::span<const Row> partners,
                              Workers& workers) {
    const auto count = static_cast<Row>(starts.size() - 1);
    std::vector<Row> degrees(count);
    for (Row node = 0; node < count; ++node) {
        degrees[node] = static_cast<Row>(starts[node + 1] - starts[node]);
    }

    std::vector<Row> bucket_starts(count == 0 ? 0 : std::ranges::max(degrees) + 1);
    for (const Row degree : degrees) ++bucket_starts[degree];
    std::inclusive_scan(bucket_starts.begin(), bucket_starts.end(), bucket_starts.begin());
    std::vector<Row> queue(count);
    std::vector<Row> places(count);
    for (Row node = 0; node < count; ++node) {
        places[node] = --bucket_starts[degrees[node]];
        queue[places[node]] = node;
    }

    for (Row place = 0; place < count; ++place) {
        if (place % 4096 == 0) workers.checkpoint();
        const Row leaving = queue[place];
        for (Index edge = starts[leaving]; edge < starts[leaving + 1]; ++edge) {
            const Row partner = partners[edge];
            if (degrees[partner] <= degrees[leaving]) continue;
            // The partner moves to the front of its bucket, which then becomes part of the one
            // below.
            const Row front = bucket_starts[degrees[partner]--]++;
            const Row displaced = queue[front];
            std::swap(queue[front], queue[places[partner]]);
            std::swap(places[displaced], places[partner]);
        }
    }
    return degrees;
}

}  // namespace pyclust

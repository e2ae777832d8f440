#include "roundtrip/density.hpp"

#include <cmath>
#include <utility>

namespace pyclust {
namespace {

double shrinkage(const Neighborhoods& around, Index node, Index count) {
    // Products of a few ratios save most of the logarithms, and cannot underflow.
    constexpr Index ratios_per_product = 8;
    const double inverse_last = 1.0 / around.distance(node, count - 1);
    double product = 1;
    double sum = 0;
    for (Index first = 0; first < count - 1; first += ratios_per_product) {
        double part = 1;
        for (Index place = first; place < std::min(first + ratios_per_product, count - 1);
             ++place) {
            part *= around.distance(node, place) * inverse_last;
        }
        if (product * part < 1e-200) sum += std::log(std::exchange(product, 1));
        product *= std::max(part, 1e-100);
    }
    return -(sum + std::log(product)) / static_cast<double>(count - 1);
}

}  // namespace

Density::Density(const Neighborhoods& around, Workers& workers)
    : radii(around.size()), shrinkages(around.size()), logarithms(around.size()) {
    Vector near_shrinkages(around.size());
    workers.for_ranges(around.size(), nodes_per_task, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            radii[node] = around.distances.row(node)
                              .head(around.width)
                              .cwiseMax(around.least_distance)
                              .cast<double>()
                              .mean();
            shrinkages[node] = std::max(0.01, shrinkage(around, node, around.width));
            near_shrinkages[node] = shrinkage(around, node, near_count);
        }
    });
    dimension = dimension_from(shrinkages.mean());
    near_dimension = dimension_from(near_shrinkages.mean());

    // Averaging the logarithms of the weights stops one pile of copies from becoming a peak.
    const bool has_copies = std::ranges::any_of(around.weights, [](double it) { return it != 1; });
    std::vector<double> log_weights(has_copies ? around.size() : 0);
    for (Index node = 0; node < std::ssize(log_weights); ++node) {
        log_weights[node] = std::log(around.weights[node]);
    }
    // Measured from a usual radius, the logarithms are small and lose little as floats.
    const double usual_radius = radii[around.size() / 2];
    workers.for_ranges(around.size(), nodes_per_task, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            double sum = 0;
            if (has_copies) {
                sum = log_weights[node];
                for (const Row other : around.neighbors.row(node).head(around.width))
                    sum += log_weights[other];
            }
            logarithms[node] = static_cast<float>(sum / static_cast<double>(around.width + 1) -
                                                  dimension * std::log(radii[node] / usual_radius));
        }
    });
}

}  // namespace pyclust

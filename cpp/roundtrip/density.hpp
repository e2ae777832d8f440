// How crowded each node's surroundings are, and in how many dimensions the rows really spread.
#pragma once

#include "neighbors/round_trips.hpp"

namespace pyclust {

// The neighbour lists of the distinct rows, as far as one fit looks.
struct Neighborhoods {
    Neighbors neighbors;
    Distances distances;
    std::span<const double> weights;      // a node's copies, over the median node's
    std::span<const bool> in_background;  // such nodes make no round trips
    Index width;                          // neighbours that measure density
    Index reach;                          // neighbours that can be partners
    float least_distance;                 // keeps logarithms finite
    float horizon;                        // neighbours this far apart have nothing in common

    Index size() const { return neighbors.rows(); }
    float distance(Index node, Index place) const {
        return std::max(distances(node, place), least_distance);
    }
};

// The nearest so many neighbours set the scale on which a narrow gap shows.
inline constexpr Index near_count = 5;
inline constexpr Index nodes_per_task = 4096;

struct Density {
    Density(const Neighborhoods& around, Workers& workers);

    Vector radii;  // the mean distance to the neighbours
    // The mean logarithm of the last distance over each other one: about 1 / dimension.
    Vector shrinkages;
    Eigen::VectorXf logarithms;
    double dimension, near_dimension;
};

inline double dimension_from(double shrinkage) {
    return std::max(1.0, 1 / std::max(0.01, shrinkage));
}

}  // namespace pyclust

#pragma once

#include <functional>

#include "mcdc/counts.hpp"

namespace pyclust {

struct Seeding {
    std::vector<Index> seeds;  // rows
    Partition nearest;         // ties go to the earlier seed
};

// Gives the next seed, from each row's count of columns in which it differs from the nearest seed
// so far. Those are all 1 at first, and 0 for padding. A blank counts as a value.
using NextSeed = std::function<Index(const Vector& distances)>;

// Stops early once every row equals a seed.
Seeding plant_seeds(const WeightedRows& rows, Index count, const NextSeed& next, Workers& workers);

// The weights of all rows of the tiles, one after another.
Vector flat_weights(const WeightedRows& rows);

}  // namespace pyclust

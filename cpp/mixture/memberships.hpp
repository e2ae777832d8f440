// One E step over a whole table of categories.
#pragma once

#include "mixture/em.hpp"

namespace pyclust {

// The rows and levels of each cluster, weighted by the rows' probabilities. Those are rounded to
// 2^-20, so the sums are exact, and the same for any order of the rows and any split into batches.
ClusterFeatures count_memberships(const CodedTable& table, const Mixture& mixture,
                                  Workers& workers);

}  // namespace pyclust

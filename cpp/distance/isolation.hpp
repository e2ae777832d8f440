// How far each row lies from company, at a cost linear in the rows.
#pragma once

#include "base/tile.hpp"
#include "base/workers.hpp"

namespace pyclust {

// The Euclidean distance from each row to its `rank`-th nearest anchor, counting from 1. The
// anchors are the first `anchor_count` rows, and each is its own nearest.
Vector distances_to_anchors(const CodedTable& table, Index anchor_count, Index rank,
                            Workers& workers);

}  // namespace pyclust

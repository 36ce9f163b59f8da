// Element-wise kernels for rows of any length.
#pragma once

#include "kernels/table.hpp"

namespace cyclotome::kernels {

// The active set for as much of a row as it takes, and the portable one for the rest. Its
// transforms are those of the active set.
const Table& ragged();

}  // namespace cyclotome::kernels

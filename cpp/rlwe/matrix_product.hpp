// A plain matrix times a column of ciphertexts, as one product of matrices of residues.
#pragma once

#include "rlwe/operations.hpp"

namespace cyclotome::rlwe {

// The parts of `count` sums of weights[j * xs.size() + i] * xs[i] over i. A term is read from
// memory once for many sums, where `weighted_sum` would read it for each. It ticks for each row of
// a term.
std::vector<std::vector<Poly>> weighted_sums(const Terms& xs, size_t count, const Weights& weights,
                                             const Tick& tick);

}  // namespace cyclotome::rlwe

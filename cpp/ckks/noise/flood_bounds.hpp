#pragma once

#include "ckks/parameters/options.hpp"

namespace cyclotome::ckks {

// The room that CKKS keeps for the floods of decryption shares. docs/internals/multiparty.md
// derives it.
//
// An error has two parts. The noise depends on the keys, and the floods must hide it. The rest,
// from roundings of plain values and approximations, does not. So a ciphertext's error bound counts
// all noise `noise_weight` times, and one within the tolerance has at most that fraction of it as
// noise.
struct FloodBounds {
  FloodBounds(const Options& options, const RingShape& ring);

  double max_error;         // above every error that the guard admits
  double noise_weight = 1;  // 1 for one party
  double floods = 0;        // a bound on the error that the floods of all parties add to a slot
};

}  // namespace cyclotome::ckks

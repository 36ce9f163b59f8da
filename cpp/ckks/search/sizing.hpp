// The scales that a depth and a tolerance need, before there are any primes.
#pragma once

#include "ckks/parameters/options.hpp"

namespace cyclotome::ckks {

// The chain for `depth` levels on which values stay within +-1 and the error grows
// 2 * (additions + 1) times, and for a reserved one. A key switch adds at most `key_switch` times
// the noise of a rounding. It is a ParameterError if no scale is enough.
ChainRequest size_chain(const Options& options, const RingShape& ring, double key_switch);

// The last level's scale for primes that were given, from the bottom up.
double last_scale_for(const Options& options, const RingShape& ring, std::span<const u64> q);

}  // namespace cyclotome::ckks

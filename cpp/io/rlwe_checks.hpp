// The checks on loaded parameters that every scheme makes. Each throws a ParameterError.
#pragma once

#include "base/errors.hpp"
#include "model/ladder.hpp"
#include "model/options.hpp"

namespace cyclotome {

template <class Fault = ParameterError>
void check(bool holds, const char* fault) {
  if (!holds) throw Fault(fault);
}

// The primes suit the ring, and have the sizes and the security that the options claim. There must
// be a set of keys.
void check_primes(const RlweParameters& parameters, const ModulusOptions& moduli);
void check_keys(const RlweParameters& parameters, const KeyOptions& method);
// The rungs of the levels that have these primes.
std::vector<size_t> find_levels(const Chain& chain, std::span<const std::vector<u64>> levels);

}  // namespace cyclotome

#pragma once

#include "arith/double_double.hpp"
#include "ckks/parameters/options.hpp"
#include "model/cost.hpp"

namespace cyclotome::ckks {

// Level l has the primes of Q_l, and its ciphertexts the scale D_l. A product with a plaintext at
// the scale S_l, rescaled by Q_(l+1) / Q_l, has the scale D_(l+1).
struct Level {
  PrimeSet primes;
  DoubleDouble scale;        // D_l
  DoubleDouble plain_scale;  // S_l: D_l if the level has products, and otherwise a whole number
  bool has_products;         // of two ciphertexts

  bool operator==(const Level&) const = default;
};

// The numbers from which all scales follow.
struct FreeScales {
  std::vector<std::optional<double>> plain;  // S_l for each level but the last; none with products
  double last;
};

// A complete parameter set for CKKS. docs/internals/ckks.md describes its chain.
struct Parameters : RlweParameters {
  Options options;
  std::vector<Level> levels;  // from the top, one for each of the chain's
  size_t depth;               // the levels below it are reserved

  // The primes of the public key: Q, and the first of P, by which encryptions are scaled down.
  std::vector<u64> public_primes() const { return joined(chain.q, std::span(p()).first(1)); }
  // The cost of a product and a rotation at each level that is not reserved.
  u64 circuit_cost() const;
  // The levels that this counts.
  size_t working_levels() const { return std::max<size_t>(depth, 1); }
};

// The work of a product of two ciphertexts of k primes, without its relinearization.
inline Work tensor_work(size_t k) { return {.multiplications = 7 * k}; }

// The product of the primes `above` over that of the primes `below`, which must be within 2^900.
// Both are levels, or parts of levels.
DoubleDouble prime_ratio(std::span<const u64> q, const PrimeSet& above, const PrimeSet& below);

inline Level last_level(const PrimeSet& primes, double scale) { return {primes, scale, 1, false}; }

// The level with these primes that lies just above `next`. With products, D_l is the geometric mean
// of D_(l+1) and Q_l / Q_(l+1), so an error in one scale is halved in the next.
Level level_above(const Level& next, std::span<const u64> q, const PrimeSet& primes,
                  std::optional<double> plain_scale);

// The levels of a chain, worked out from the bottom up.
std::vector<Level> make_levels(const Chain& chain, const FreeScales& scales);
FreeScales free_scales(std::span<const Level> levels);

}  // namespace cyclotome::ckks

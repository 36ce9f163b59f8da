// The noise model: what each operation does to a ciphertext's public state, and when primes go.
// It holds no residues, so the same functions serve the guard and any dry run of a circuit.
#pragma once

#include <bitset>
#include <vector>

#include "scheme/bounds.hpp"
#include "scheme/parameters.hpp"

namespace cyclotome {

// Bit i stands for the chain's prime i.
using PrimeSet = std::bitset<kMostPrimes>;

// A ciphertext keeps t * c(s) = factor * m + t * e modulo its primes.
struct State {
  u64 t;
  u64 factor;
  PrimeSet primes;
  size_t parts;
  double bound;
  bool multiplied;  // since its last drop; BGV then drops a level before the next product
};

// The states that two operands are brought to, and the state of the result.
struct Step {
  State left;
  State right;
  State result;
};

// A sum of products, to be scaled and relinearized once. Each step's result is corrected to the
// factor of the whole.
struct ProductPlan {
  std::vector<Step> steps;
  State result;
};

// A message m goes into c0 as weight * [scale * m]_t / t, with the residue centred.
struct Embedding {
  u64 scale;
  i64 weight;
};

// How the guard speaks of an operation, and which options make room for it.
struct Operation {
  const char* name;
  const char* options;
};

// A leveled BFV product drops primes for as long as that costs less budget than this, in bits.
constexpr double kDropTolerance = 1.0 / 16;

class NoiseModel {
 public:
  using Pairs = std::span<const std::pair<State, State>>;

  explicit NoiseModel(Parameters parameters);

  const Parameters& parameters() const { return parameters_; }
  std::vector<u64> values(const PrimeSet& primes) const;
  double log_q(const PrimeSet& primes) const;
  double limit(const State& x) const { return Bounds::limit(log_q(x.primes), x.t); }
  double budget(const State& x) const { return limit(x) - x.bound; }
  // The guard. Throws a NoiseBudgetError that names the operation if x might not decrypt.
  void check(const State& x, const Operation& operation) const;

  const Norm& norm() const { return bounds_.norm(); }
  Embedding embedding(const State& x) const;
  State fresh_public() const;
  State fresh_secret() const;
  Step add(const State& a, const State& b) const;
  State add_plain(State x) const;
  State add_scalar(State x) const;
  static State multiply_scalar(State x, i64 scalar);

  // x as it enters a product: in BGV, a level down if it is a product itself.
  State settle(const State& x) const;
  // A plaintext product has three stages: x is settled, the plaintext is multiplied by a scale
  // modulo t, and that polynomial's own norm gives the result.
  u64 plain_scale(const State& settled) const;
  State multiply_plain(State settled, double norm) const;

  // All operands have two parts. In KPZ's products for BFV, the left one of a pair goes straight to
  // the auxiliary modulus, so it should be the one with more primes, and its state stays as it is.
  ProductPlan tensor(Pairs pairs) const;
  // A relinearization or an automorphism.
  State switch_key(State x) const;
  // One level down in BGV, and one prime down otherwise. The last prime is a NoiseBudgetError.
  State mod_switch(const State& x) const;

  // The centred integer to multiply by, just before the primes change, to reach to's factor.
  i64 correction(const State& from, const State& to) const;

 private:
  bool is_bgv() const { return parameters_.options.scheme == Scheme::kBgv; }
  State fresh() const;
  double log_weight(const State& x) const;
  double key_switch_bound(const PrimeSet& primes) const;
  u64 factor_at(const State& x, const PrimeSet& primes) const;
  State move(const State& x, const PrimeSet& primes, u64 factor) const;

  size_t level_below(size_t count) const;
  size_t settled_count(const State& x) const;
  State lower(const State& x, size_t count) const;
  Step bgv_tensor(const State& a, const State& b, size_t count) const;
  Step bfv_tensor(const State& a, const State& b, size_t count) const;
  ProductPlan tensor_at(Pairs pairs, size_t count) const;
  size_t leveled_count(Pairs pairs, size_t count) const;

  Parameters parameters_;
  Bounds bounds_;
  std::vector<double> log_primes_;
  std::vector<PrimeSet> digits_;
  std::vector<u64> level_factors_;  // beside the chain's levels
};

}  // namespace cyclotome

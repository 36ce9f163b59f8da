#pragma once

#include <functional>

#include "exact/noise/state.hpp"
#include "exact/parameters/bounds.hpp"
#include "exact/parameters/parameters.hpp"

namespace cyclotome::exact {

// An operation's name in the guard's error message, and the options that it advises to raise.
struct Operation {
  const char* name;
  const char* advice;
};

constexpr const char* kAdviceForSums = "spare_bits, or additions if products follow";
constexpr Operation kSum{"sum", kAdviceForSums};
constexpr Operation kDifference{"difference", kAdviceForSums};
constexpr Operation kScalarProduct{"scalar product", kAdviceForSums};
constexpr Operation kRotation{"rotation", kAdviceForSums};
constexpr Operation kRelinearization{"relinearization", "spare_bits"};
constexpr Operation kDrop{"modulus switch", "spare_bits, or keep the prime"};
constexpr Operation kProduct{"product", "depth, or additions if long sums came before"};
constexpr Operation kPlainProduct{"plaintext product", kProduct.advice};
constexpr Operation kLinearMap{"linear map", "depth, or additions for its terms"};
constexpr Operation kRerandomization{"rerandomization", "spare_bits, or lower flood_bits"};
constexpr Operation kHiding{"value, once the encryption of zero that must hide it is added,",
                            "spare_bits"};
constexpr Operation kBootstrap{"bootstrap", "depth, or bootstrap sooner"};

// What each elementary step does to a ciphertext's State, under one set of parameters. It never
// chooses the modulus for an operation: a LevelPolicy does that, by comparing what this class
// predicts. It holds no residues, so it serves both the Evaluator and the Simulator.
class NoiseModel {
 public:
  // A message m goes into c0 as weight * [scale * m]_t / t, with the residue centred.
  struct Embedding {
    u64 scale;
    i64 weight;
  };
  // The cheapest key set at one rung, how many of its special primes are used, and the noise that
  // it adds without and with the rounding.
  struct KeySwitch {
    size_t key_set;
    size_t special;
    double errors;
    double total;
  };
  // Far above any modulus. It keeps bounds finite when the guard is off.
  static constexpr double kMaxBound = 1e6;

  explicit NoiseModel(Parameters parameters);

  const Parameters& parameters() const { return parameters_; }
  const Bounds& bounds() const { return bounds_; }
  const Norm& norm() const { return bounds_.norm(); }
  const Ladder& ladder() const { return ladder_; }
  const std::vector<size_t>& levels() const { return parameters_.chain.levels; }
  // The factor that all ciphertexts on a level share, until they are multiplied.
  u64 level_factor(size_t level) const { return level_factors_[level]; }
  const PrimeSet& primes(const State& x) const { return ladder_.primes(x.rung); }
  std::vector<u64> moduli(const State& x) const { return values(primes(x)); }
  const KeySwitch& key_switch(const State& x) const { return switches_[x.rung]; }

  // x decrypts if its bound is below the limit, that is, if its noise budget is positive.
  double limit(const State& x) const {
    const double log_q = ladder_.log_q(x.rung);
    return x.has_floods ? Bounds::decryption_limit(log_q, x.t) : bounds_.limit(log_q, x.t);
  }
  double budget(const State& x) const { return limit(x) - x.bound; }
  // The budget after one rotation. Key switches add the same noise at any modulus, so this, unlike
  // the budget itself, shows what a modulus switch costs later operations.
  double budget_after_rotation(const State& x) const;
  // The guard. Returns x, or throws a NoiseBudgetError that names the operation.
  State checked(const State& x, const Operation& operation) const;

  Embedding embedding(const State& x) const;
  // A new ciphertext with no noise, under the public key, under the secret key, or under either.
  State fresh() const;
  State fresh_public() const;
  State fresh_secret() const;
  State fresh_either() const;

  // The factor that x would have after a modulus switch to this rung, with no correction.
  u64 factor_at(const State& x, size_t rung) const;
  // The centred integer to multiply by, just before the primes change, to reach to's factor.
  i64 correction(const State& from, const State& to) const;
  // A modulus switch, with a correction to the given factor or with none.
  State switch_to(const State& x, size_t rung, u64 factor) const;
  State switch_to(const State& x, size_t to) const { return switch_to(x, to, factor_at(x, to)); }
  // A modulus switch after which no operation is meant to follow: to a given rung, and to the
  // lowest at which x keeps within the limit.
  State leave_levels(const State& x, size_t rung) const;
  State compact(const State& x) const;

  // a + b, both switched to the primes and the factor of `target`.
  Step add_at(const State& a, const State& b, const State& target) const;
  // The sum of one or more terms at one stage.
  static State sum(std::span<const State> terms);
  State add_plain(State x) const;
  State add_scalar(State x) const;
  // The bound after a product with something of this norm, clamped to [0, kMaxBound].
  static double scaled(double bound, double norm);
  static State multiply_scalar(State x, i64 scalar);
  // From divisor * m modulo t to m modulo t / divisor. The residues do not change.
  static State divide(State x, u64 divisor);

  // x is multiplied by [plain_scale(x) * m]_t, and `norm` is the norm of that polynomial.
  u64 plain_scale(const State& x) const;
  State multiply_plain(State x, double norm) const;
  // The largest canonical norm of a plaintext.
  double worst_norm(u64 t) const;

  // Sums of products of two-part operands. In BGV, `prepare` gives each operand's state as it is
  // multiplied. In KPZ's BFV products, the left operand is switched straight to the auxiliary
  // modulus, so it should be the one with more primes, and its state stays as it is.
  TensorPlan bgv_tensor(StatePairs pairs, const std::function<State(const State&)>& prepare) const;
  TensorPlan bfv_tensor(StatePairs pairs, size_t rung) const;
  State switch_key(State x) const;

  // Flooding noise is uniform over 2^width integers, and reaches flood_bits above x's bound.
  size_t flood_width(const State& x, size_t flood_bits) const;
  State rerandomize(State x, size_t flood_width) const;
  static State raise_bound(State x, double bound);
  // Rerandomized, with the bound rounded up to whole bits, but not past the limit.
  State hide_operands(const State& x) const;

  // For a bootstrap. raised() is the state after ModulusRaiser::raise. switch_parameters gives the
  // correction and the state for Evaluator::switch_parameters, for x modulo other primes. If x has
  // entry_budget() bits of noise budget, that state is no noisier than a fresh one.
  State raised() const { return switch_key(fresh_either()); }
  std::pair<i64, State> switch_parameters(const State& x, const std::vector<u64>& primes) const;
  double entry_budget() const { return limit(fresh()) - norm().message() + bounds_.correction(); }

 private:
  bool is_bgv() const { return parameters_.options.scheme == Scheme::kBgv; }
  double log_weight(const State& x) const;
  std::vector<u64> values(const PrimeSet& set) const { return members(parameters_.chain.q, set); }
  KeySwitch plan_key_switch(size_t set, std::span<const double> log_digits) const;
  TensorPlan sum_products(std::vector<Step> steps) const;

  Parameters parameters_;
  Bounds bounds_;
  Ladder ladder_;
  std::vector<KeySwitch> switches_;  // by rung
  std::vector<u64> level_factors_;
};

}  // namespace cyclotome::exact

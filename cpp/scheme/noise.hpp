// The noise model: what each operation does to a ciphertext's public state, and when primes go.
// It holds no residues, so the same functions serve the guard and any dry run of a circuit.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "scheme/bounds.hpp"
#include "scheme/digits.hpp"
#include "scheme/operations.hpp"

namespace cyclotome {

// A ciphertext keeps t * c(s) = factor * m + t * e modulo its primes.
struct State {
  u64 t;
  u64 factor;
  size_t rung;  // which names its primes
  size_t parts;
  double bound;
  bool multiplied;  // since its last drop; BGV then drops a level before the next product
  // Under dynamic switching: the level at which static switching would have it, and whether it has
  // left that level's primes and factor. It then has the budget to go back (see dynamic.cpp).
  size_t level;
  bool adrift;

  // Ciphertexts at one stage are added as they are. The rung comes first.
  auto stage() const { return std::tuple(rung, !multiplied, factor, parts, level, adrift); }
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

// The state in which a key is switched, and that of the result, whose drop shares the rounding.
struct SwitchPlan {
  State operand;
  State result;
};

// A sum of multiples at the lowest term's rung, the integer that each term is multiplied by on its
// way there, and the sum once it has dropped further.
struct BlendPlan {
  std::vector<i64> weights;
  State sum;
  State result;
};

// A ciphertext's way into other parameters: the integer that corrects its factor, and its new
// state.
struct Entry {
  i64 correction;
  State state;
};

// A term of a linear map: its plaintext's norm, and whether it takes an automorphism.
struct MapWeight {
  double norm;
  bool switches;
};

// A message m goes into c0 as weight * [scale * m]_t / t, with the residue centred.
struct Embedding {
  u64 scale;
  i64 weight;
};

// Leveled BFV drops primes for as long as that costs less budget than this, in bits: before a
// product, and around a key switch.
constexpr double kDropTolerance = 1.0 / 16;
constexpr double kTrimTolerance = 1.0 / 64;

class NoiseModel {
 public:
  using Pairs = std::span<const std::pair<State, State>>;

  explicit NoiseModel(Parameters parameters);

  const Parameters& parameters() const { return parameters_; }
  const PrimeSet& primes(const State& x) const { return ladder_.primes(x.rung); }
  // Which of the parameters' sets of keys serves x.
  size_t key_set(const State& x) const { return switches_[x.rung].key_set; }
  double limit(const State& x) const { return Bounds::limit(ladder_.log_q(x.rung), x.t); }
  double budget(const State& x) const { return limit(x) - x.bound; }
  // The guard. Throws a NoiseBudgetError that names the operation if x might not decrypt.
  void check(const State& x, const Operation& operation) const;

  const Norm& norm() const { return bounds_.norm(); }
  Embedding embedding(const State& x) const;
  State fresh_public() const;
  State fresh_secret() const;
  // The noisier of those two.
  State fresh_either() const;
  Step add(const State& a, const State& b) const;
  // Of one or more terms at one stage.
  static State sum(std::span<const State> terms);
  State add_plain(State x) const;
  State add_scalar(State x) const;
  static State multiply_scalar(State x, i64 scalar);

  // x as it enters a product: in BGV, a level down if it is a product itself.
  State settle(State x) const;
  // A plaintext product has three stages: x is settled, the plaintext is multiplied by a scale
  // modulo t, and that polynomial's own norm gives the result.
  u64 plain_scale(const State& settled) const;
  State multiply_plain(State settled, double norm) const;
  // The largest canonical norm of a plaintext.
  double worst_norm(u64 t) const;

  // All operands have two parts. In KPZ's products for BFV, the left one of a pair goes straight to
  // the auxiliary modulus, so it should be the one with more primes, and its state stays as it is.
  ProductPlan tensor(Pairs pairs) const;
  SwitchPlan relinearize(const State& x) const;
  SwitchPlan automorphism(const State& x) const;
  // The plaintexts have the scale for the settled x, whose drop comes last.
  SwitchPlan linear_map(const State& x, std::span<const MapWeight> terms) const;
  // One level down in BGV, and one prime down otherwise. The last prime is a NoiseBudgetError.
  State mod_switch(const State& x) const;
  // On the lowest rung that still decrypts.
  State compact(const State& x) const;
  // A flood's coefficients are uniform over 2^width integers, and reach flood_bits above x's bound.
  size_t flood_width(const State& x, size_t flood_bits) const;
  State rerandomize(State x, size_t flood_width) const;
  // x as it leaves the process after a plain operand went in: rerandomized, and with its bound
  // rounded up to whole bits. The rounding alone never uses up the budget.
  State hide_operands(const State& x) const;

  // For circuits that place their own drops, under dynamic switching (dynamic.cpp). A product then
  // stays on its lower operand's primes, and `shed` takes those that are best for a square.
  ProductPlan tensor_in_place(Pairs pairs) const;
  State shed(const State& x) const;

  // For a bootstrap (refresh_noise.cpp). A blend takes terms at any rungs, and maybe `shed` after.
  // One whose t is smaller by some factor counts with that factor in its plaintext.
  BlendPlan blend(std::span<const State> xs, std::span<const i64> scalars, bool sheds) const;
  // For a plaintext that is a multiple of the divisor. Both it and t are divided.
  static State divide(State x, u64 divisor);
  // As SparseKeys::raise leaves it.
  State raised() const;
  // For x modulo other primes. With the entry budget or more, it becomes a fresh state.
  Entry enter(const State& x, const std::vector<u64>& primes) const;
  double entry_budget() const;

  // A state from outside, given the rung of these primes. A FormatError if it is impossible.
  State admit(State x, const PrimeSet& primes) const;

  // The centred integer to multiply by, just before the primes change, to reach to's factor.
  i64 correction(const State& from, const State& to) const;

 private:
  // What a key switch adds at one rung, before its rounding and in all.
  struct SwitchNoise {
    size_t key_set;
    double errors;
    double total;
  };
  using Lowering = std::function<State(const State&)>;

  bool is_bgv() const { return parameters_.options.scheme == Scheme::kBgv; }
  bool is_leveled() const;
  const std::vector<size_t>& levels() const { return parameters_.chain.levels; }
  State fresh() const;
  double log_weight(const State& x) const;
  std::vector<u64> values(const PrimeSet& primes) const {
    return members(parameters_.chain.q, primes);
  }
  u64 factor_at(const State& x, size_t rung) const;
  State move(const State& x, size_t rung, u64 factor) const;
  static const State& keeper(const State& a, const State& b);
  Step add_as(const State& a, const State& b, const State& kept) const;
  State switch_key(State x) const;
  ProductPlan sum_products(std::vector<Step> steps) const;
  ProductPlan bgv_tensor(Pairs pairs, const Lowering& lowering) const;
  ProductPlan bfv_tensor(Pairs pairs, size_t rung) const;

  // When primes go (levels.cpp).
  double lasting_budget(const State& x) const;
  size_t level_below(size_t rung) const;
  size_t settled_rung(const State& x) const;
  State lower(const State& x, size_t rung) const;
  State cushioned(State x) const;
  size_t descend(size_t rung, double tolerance, const std::function<State(size_t)>& at) const;
  State trim(const State& x) const;

  // BGV's dynamic switching (dynamic.cpp).
  State home(const State& x) const;
  Step dynamic_add(const State& a, const State& b) const;
  ProductPlan dynamic_tensor(Pairs pairs) const;

  Parameters parameters_;
  Bounds bounds_;
  Ladder ladder_;
  std::vector<SwitchNoise> switches_;  // by rung
  std::vector<u64> level_factors_;     // beside the chain's levels
};

}  // namespace cyclotome

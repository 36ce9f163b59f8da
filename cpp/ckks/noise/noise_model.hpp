#pragma once

#include <complex>

#include "ckks/encoding/plaintext.hpp"
#include "ckks/noise/flood_bounds.hpp"
#include "ckks/noise/state.hpp"
#include "ckks/parameters/parameters.hpp"

namespace cyclotome::ckks {

// A bound on the relative error of any scale, or ratio of scales, as double-doubles give it.
constexpr double kScaleError = 0x1p-90;
// Magnitudes and errors stop here, far beyond the guard, so that their products stay finite.
constexpr double kMaxBound = 0x1p400;

using Scalar = std::complex<double>;

// Whether both parts are whole numbers. Such a scalar needs no scale, and so takes no level.
inline bool is_whole(Scalar x) {
  return std::floor(x.real()) == x.real() && std::floor(x.imag()) == x.imag();
}

// A plain operand: a bound on its absolute values, and on how far its encoding lies from them.
struct PlainBounds {
  double magnitude;
  double error;
  bool is_real;
};

// Throws a KeyMismatchError unless the plaintext was encoded for the ring of these parameters.
void check_fits(const Plaintext& plaintext, const Parameters& parameters);

// What each step does to a ciphertext's state, as docs/internals/ckks.md derives it. It knows no
// residues, and is immutable. Stages are those of the parameters, and the steps check nothing.
class NoiseModel {
 public:
  // A key switch at one stage.
  struct KeySwitch {
    size_t special;  // how many special primes it takes
    double errors;   // a bound on the key's errors times the digits, over those primes
  };

  explicit NoiseModel(Parameters parameters);

  const Parameters& parameters() const { return parameters_; }
  const FloodBounds& flood_bounds() const { return flood_bounds_; }
  size_t stage_count() const { return stages_.size(); }
  const Level& level(size_t stage) const { return parameters_.levels[stage / 2]; }
  const PrimeSet& primes(const State& x) const { return level(x.stage).primes; }
  std::vector<u64> moduli(const State& x) const { return members(parameters_.chain.q, primes(x)); }
  DoubleDouble scale(size_t stage) const { return stages_[stage].scale; }
  const KeySwitch& key_switch(size_t stage) const { return stages_[stage].key_switch; }
  // The error of rounding two parts, at a stage's scale.
  double rounding(size_t stage) const { return over_scale(rounding_, stage); }

  // Whether a ciphertext of these parameters can have this stage, these parts and these bounds.
  bool is_possible(const State& x) const;
  DecryptionBounds decryption(const State& x) const;
  // x with its error_bound. For several parties that counts the floods of their shares.
  State completed(State x) const;
  // For a completed state: the bits by which its error_bound may grow within the tolerance.
  double budget(const State& x) const;
  // A bound on its slots as they are decrypted.
  double reach(const State& x) const { return x.magnitude + x.error + floods_to_come(x); }
  // The bits by which its values may grow before they could overflow the modulus.
  double room(const State& x) const;
  bool is_safe(const State& x) const { return budget(completed(x)) >= 0 && room(x) > 0; }

  // Encryptions. Their bounds are those of the longest period.
  State fresh_public(double magnitude, bool is_real) const;
  State fresh_secret(double magnitude, bool is_real) const;

  // A plain operand that is encoded at this scale.
  static PlainBounds encoded(Scalar scalar, DoubleDouble scale);
  PlainBounds encoded(const Plaintext& plaintext, DoubleDouble scale) const;  // see check_fits
  // The same for a multiplier, which may itself have been rounded to a double.
  static PlainBounds factor(Scalar scalar, DoubleDouble scale);
  PlainBounds factor(const Plaintext& plaintext, DoubleDouble scale) const;
  static State add(State a, const State& b);
  static State add_plain(State x, const PlainBounds& addend);
  // x times a plain operand whose scale takes it to `stage`.
  static State multiply_plain(State x, const PlainBounds& factor, size_t stage);
  // Of two rescaled operands at one level.
  static State tensor(const State& a, const State& b);
  // The key's errors alone, for a result that stays modulo QP.
  State add_key_errors(State x) const;
  // x rounded to its own stage, or from an odd one to the next. Three parts are relinearized in the
  // same rounding.
  State round_to(State x, size_t stage) const;
  State automorphism(const State& x) const { return round_to(add_key_errors(x), x.stage); }

  // The bits of flooding noise that lie `flood_bits` above x's error, or 0 for none.
  size_t flood_width(const State& x, size_t flood_bits) const;
  // x plus an encryption of zero, and flooding noise.
  State rerandomize(State x, size_t flood_width) const;
  // x with both bounds rounded up to powers of two, or as far as it stays safe.
  State coarsen(State x) const;

 private:
  struct Stage {
    DoubleDouble scale;
    double log_q;
    KeySwitch key_switch;
  };

  double over_scale(double noise, size_t stage) const { return noise / scale(stage).high; }
  // From log2 of a bound on noise to what an error counts for it.
  double weighted(double log_noise) const {
    return flood_bounds_.noise_weight * std::exp2(log_noise);
  }
  double floods_to_come(const State& x) const { return x.has_floods ? 0 : flood_bounds_.floods; }
  KeySwitch plan_key_switch(size_t stage, const GadgetDigits& digits) const;
  // The encoding of a message, with no noise yet.
  State message(double magnitude, bool is_real) const;

  Parameters parameters_;
  std::shared_ptr<const Norm> norm_;
  FloodBounds flood_bounds_;
  double rounding_;
  std::vector<Stage> stages_;
};

}  // namespace cyclotome::ckks

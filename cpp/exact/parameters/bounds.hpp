#pragma once

#include "exact/parameters/options.hpp"

namespace cyclotome::exact {

// The auxiliary modulus of KPZ's products may fall short of the working one by this many bits.
constexpr double kAuxiliarySlack = 1.0 / 64;

// Leveled BFV drops primes while that costs less noise budget than this, in bits: before a product,
// and around a key switch.
constexpr double kProductDropTolerance = 1.0 / 16;
constexpr double kKeySwitchDropTolerance = 1.0 / 64;

// The bits between the cap on the noise and the limit of decryption, and 0 for one party.
double flood_room(const RingShape& ring, i64 parties);

struct ProductGrowth;

// The formulas for the noise of BFV and BGV, as docs/internals/noise.md derives them. A "bound" is
// log2 of a bound on the norm of v = [t * c(s)]_Q / t. They need no primes, so the parameter search
// uses them to choose primes, and the noise model to track ciphertexts.
class Bounds {
 public:
  Bounds(const RingShape& ring, const Options& options);

  const Norm& norm() const { return *norm_; }
  double rounding(size_t parts = 2) const { return norm_->rounding(parts); }
  // A fresh encryption, whose message term is 2^log_weight times that of the rounded encoding. A
  // public one is scaled down by a prime of log_p bits, unless that is 0 or the encoding is kFloor.
  double fresh_secret(double log_weight) const;
  double fresh_public(double log_weight, double log_p) const;
  // The larger of the two, for any Q.
  double worst_fresh(double log_p) const;

  // A product. Both operands' bounds are at the result's modulus, which has `primes` primes.
  double bfv_tensor(double a, double b, u64 t, size_t primes) const;
  double bgv_tensor(double a, double b, u64 t) const;
  // How many bits below its bound leveled BFV assumes the noise to be, when it picks a modulus.
  double drop_margin() const;

  // log2(t / 2): the most that a change of a ciphertext's factor adds to its bound.
  double correction() const { return log2_of(t_ / 2); }
  // A ciphertext decrypts if its bound is below log2(Q / 2t), less a margin for rounding in
  // doubles.
  static double decryption_limit(double log_q, u64 t) { return log_q - 1 - log2_of(t) - 0x1p-20; }
  // What the guard keeps to. For several parties it is the cap, which leaves room for their floods.
  double limit(double log_q, u64 t) const { return decryption_limit(log_q, t) - flood_room_; }

 private:
  u64 t_;
  BfvOptions bfv_;
  double flood_room_;
  std::shared_ptr<const Norm> norm_;
  std::shared_ptr<const ProductGrowth> growth_;
};

}  // namespace cyclotome::exact

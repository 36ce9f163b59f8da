// Base conversion: a polynomial over the integers, in a form that reduces modulo anything.
#pragma once

#include <vector>

#include "ring/poly.hpp"

namespace cyclotome {

// Holds sum(y_i * Q/q_i) - v * Q, for the rows y_i = x / (Q/q_i) mod q_i of k primes. The ways to
// lift differ only in how they find the overflow v. All are in constant time.
class Lift {
 public:
  static constexpr size_t kMinBatchPrimes = 4;  // see `convert`

  // v = 0: the representative in [0, Q), plus less than k times Q (BEHZ's fast conversion).
  static std::vector<Lift> fast(const LazyParts& parts, const Base& base);
  // The representative in (-Q/2, Q/2]. v is rounded in doubles (Halevi, Polyakov and Shoup), so a
  // value within k^2 * 2^-52 * Q of either end may come out at the other.
  static std::vector<Lift> exact(const LazyParts& parts, const Base& base);
  // A representative in [-Q/2, Q/2 + kQ/m], for any m coprime to Q and to the targets. It lifts
  // m * x, and takes the v that makes that divisible by m. This is BEHZ's small Montgomery
  // reduction (Algorithm 2), and for m = gamma the correction in their decryption (Algorithm 1).
  static std::vector<Lift> montgomery(const LazyParts& parts, const Base& base, u64 m);
  // The centred x itself, if it is below a quarter of the base. The last prime is not lifted, but
  // gives v (Shenoy and Kumaresan; BEHZ, Lemma 6).
  static std::vector<Lift> shenoy_kumaresan(const LazyParts& parts, const Base& base);

  // Signed coefficients in [-limit, limit), for a limit of at most 2^60.
  Lift(const Row& integers, u64 limit);

  // The coefficients modulo anything.
  RowSum modulo(const Modulus& modulus) const;
  LazyRow at(const Prime& prime) const {
    return {prime, Form::kCoefficients, modulo(prime.modulus)};
  }
  // weight * x at each prime of `to`, in order. From kMinBatchPrimes primes on, it converts to all
  // of them at once, so that its rows are read from memory once.
  LazyRows convert(const Base& to, const Ratio& weight = 1) const;

 private:
  struct Overflow {
    SharedRow row;
    u64 limit;
    i64 multiple;  // of the row, in v
  };

  Lift(std::vector<u64> moduli, std::vector<SharedRow> rows)
      : moduli_(std::move(moduli)), rows_(std::move(rows)) {}

  void round_overflow();
  // Takes the centred v for which the lift is congruent to `residue`.
  void match_overflow(const Modulus& modulus, RowSum residue);
  std::vector<RowSum::Term> terms(const Modulus& modulus, u64 weight) const;

  std::vector<u64> moduli_;
  std::vector<SharedRow> rows_;
  std::vector<Overflow> overflow_;
  u64 divisor_ = 1;  // the lift is the sum above, over this
};

// The lift as a single lazy part.
LazyParts lazy(Lift lift);
// Its evaluations: short rows, if its coefficients were (see short_row.hpp).
RowAt evaluations(Lift lift);

using Lifter = std::function<std::vector<Lift>(const LazyParts&, const Base&)>;

}  // namespace cyclotome

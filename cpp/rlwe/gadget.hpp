// Key switching in full RNS, for BV, GHS and their hybrid (KPZ, Appendix B).
//
// 1. Decompose: lift c modulo each group of primes to a centred integer polynomial.
// 2. Inner product: multiply the digits into the key modulo QP.
// 3. Scale down by P, which divides the digits' share of the error.
//
// Hoisting shares the first step, and delays the last. Between the last two, rows at the primes of
// Q are already divided by P, as that constant is folded into the key (MG, section 3.3).
#pragma once

#include <vector>

#include "base/threads.hpp"
#include "rlwe/gadget_shape.hpp"
#include "rlwe/keys.hpp"

namespace cyclotome::rlwe {

// For each digit j, an encryption modulo QP of P * g_j * s', where s' is the old secret, and g_j is
// the digit's place value modulo the primes of its group and 0 modulo the others. A decomposed key
// (double decomposition) holds those two parts modulo each key group in turn, extended to the
// auxiliary modulus E.
struct SwitchingKey {
  std::vector<std::vector<Poly>> digits;
  std::vector<Seed> seeds;  // of each digit's uniform part a, unless it was assembled from parts

  // Part i of a digit, at one prime. A part a that is not held is expanded from its seed.
  SharedRow row(size_t digit, size_t i, const Prime& prime) const;
};

// Whether a key holds its uniform parts. If not, it takes half the memory, and each use spends
// about a transform's time on each of their rows. A decomposed key always holds them.
enum class Uniform : std::uint8_t { kHeld, kFromSeed };

// The digits of one polynomial. They serve one key switch, or any number once they are hoisted.
struct Decomposition {
  struct Digit {
    size_t index;
    LazyParts value;
  };

  Base base;  // the polynomial's
  std::vector<Digit> digits;
};

// Gives the public seed of the uniform part a of a key's digit j. It is called once for each digit,
// in order, after that digit's error is drawn. No seed may be used twice under one secret.
using PublicSeeds = std::function<Seed(size_t j)>;

// Seeds that a party draws for itself. The stream must outlive them.
inline PublicSeeds seeds_from(Stream& stream) {
  return [&stream](size_t) { return stream.seed(); };
}

// One method of key switching over fixed primes. It makes keys, and runs the three steps above on
// them. The lazy parts that it returns refer to it and to their key, which must outlive them.
class Gadget {
 public:
  // A double decomposition needs `exact_primes`: those of a modulus E of at least exact_bits()
  // bits, in which the inner product does not wrap around.
  Gadget(Base q, Base p, const GadgetShape& shape, std::span<const u64> exact_primes = {});

  // The same gadget on only the first special primes, for ciphertexts whose digits are small. It
  // takes the same keys: with P = P' * R, a key from s' is also one from R * s' modulo QP'. So it
  // decomposes c / R. It makes no keys, and is not for a double decomposition.
  Gadget with_special(size_t count) const;

  const Base& q() const { return q_; }
  const Base& special() const { return special_; }
  // The count of transforms modulo the exact primes.
  u64 transforms_run() const { return exact_.transforms_run(); }

  // A key from `old_secret` to `secret`, with errors from `stream`. It calls `tick` for each digit.
  SwitchingKey make_key(const RowAt& old_secret, const Poly& secret, const PublicSeeds& seeds,
                        Stream& stream, Uniform uniform = Uniform::kHeld,
                        const Tick& tick = {}) const;

  // What digit j of a key from `old_secret` encrypts, as one part, and the factor by which a key
  // holds all else. Both are for keys that are made in another way.
  LazyParts payload(size_t j, RowAt old_secret) const;
  LazyParts folded(LazyParts parts) const;

  // A key as it is stored: an encryption for each digit, modulo QP even if the key is decomposed.
  Base key_base() const { return q_ | special_; }
  size_t digit_count() const { return groups_.back().first_digit + groups_.back().pieces; }
  SeededPair digit(const SwitchingKey& key, size_t j) const;
  SwitchingKey assemble(const std::function<SeededPair()>& next_digit, Uniform uniform) const;
  // The same for a key whose parts a have no seeds, with both parts of each digit.
  std::vector<Poly> digit_parts(const SwitchingKey& key, size_t j) const;
  SwitchingKey assemble_parts(const std::function<std::vector<Poly>()>& next_digit) const;

  // For one polynomial c, `given` modulo any subset of Q, in either form.
  Decomposition decompose(const LazyParts& given, const Base& base) const;
  Decomposition hoist(Decomposition decomposition) const;
  // Two parts (d0, d1) modulo c's base and P. After scale_down, d0 + d1 * s is `body` + c * s' plus
  // a small error. `body` is the ciphertext's c0 in evaluation form, or null for 0. If it has the
  // primes of P too, it is scaled down with the rest.
  LazyParts inner_product(Decomposition decomposition, const SwitchingKey& key,
                          const Poly* body = nullptr) const;
  // round(multiplier * To/From * (addend + switched)), in one rounding (MG, section 3.7). The
  // addend is modulo From, or null. Each row of the result takes one transform, whether the inputs
  // and the result are coefficients or evaluations (MG, section 3.1).
  LazyParts scale_down(LazyParts switched, LazyParts addend, const Base& from, const Base& to,
                       i64 multiplier = 1) const;

 private:
  struct Group {
    Base primes;
    size_t first_digit;
    size_t pieces;
  };

  // The primes at which the digits are multiplied by the key.
  Base working(const Base& base) const { return key_groups_.empty() ? base | special_ : exact_; }
  bool holds(Uniform uniform) const { return uniform == Uniform::kHeld || !key_groups_.empty(); }
  Ratio folding() const { return shape_.folded ? Ratio({}, special_.values()) : 1; }
  void append(SwitchingKey& key, const std::vector<Poly>& parts) const;
  Poly stored_part(const SwitchingKey& key, size_t j, size_t part) const;
  LazyParts recompose(Decomposition decomposition, const SwitchingKey& key) const;
  LazyParts times_at_q(LazyParts parts, const Ratio& weight) const;

  Base q_;
  Base special_;
  std::vector<u64> idle_;  // the primes of R
  GadgetShape shape_;
  Lifter lifter_;
  std::vector<Group> groups_;
  std::vector<Base> key_groups_;
  Base exact_;  // MG's E
};

using SharedGadget = std::shared_ptr<const Gadget>;

}  // namespace cyclotome::rlwe

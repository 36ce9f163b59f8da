// Hybrid key switching in full RNS (KPZ, Appendix B.2.3).
#pragma once

#include <vector>

#include "rlwe/keys.hpp"

namespace cyclotome::rlwe {

// The number of primes in each of `digit_count` runs: as even as can be, the longer ones first.
std::vector<size_t> digit_sizes(size_t prime_count, size_t digit_count);

// For each digit j, an encryption modulo QP of P * g_j * s', where s' is the old secret, and g_j is
// 1 modulo the primes of that digit and 0 modulo the others.
struct SwitchingKey {
  std::vector<std::vector<Poly>> digits;
};

// The digit groups of the ciphertext primes Q, and the special primes P.
class Gadget {
 public:
  using RowAt = std::function<SharedRow(const Prime&)>;

  Gadget(const Base& q, Base p, size_t digit_count);

  SwitchingKey make_key(const RowAt& old_secret, const Secret& secret, Stream& stream) const;

  // Two parts whose phase is c * s' plus a small error, for one polynomial c modulo any subset of
  // Q. They are modulo `base` and P, and P times too large. The key must outlive them.
  LazyParts switch_key(const LazyParts& c, const Base& base, const SwitchingKey& key) const;
  // round(multiplier * To/From * (addend + switched / P)), in one rounding (MG, section 3.7).
  std::vector<Poly> scale_down(LazyParts switched, LazyParts addend, const Base& from,
                               const Base& to, i64 multiplier = 1) const;

 private:
  struct Digit {
    size_t index;
    LazyParts value;
  };

  std::vector<Digit> decompose(const LazyParts& c, const Base& base) const;
  static LazyParts inner_product(std::vector<Digit> digits, const SwitchingKey& key);

  std::vector<Base> groups_;
  Base special_;
  Base all_;
};

// The key for X -> X^k, which switches s(X^k) back to s.
struct AutomorphismKey {
  AutomorphismKey(const Gadget& gadget, const Secret& secret, u64 k, Stream& stream);

  Permutation sources;
  SwitchingKey key;
};

SwitchingKey make_relinearization_key(const Gadget& gadget, const Secret& secret, Stream& stream);

// Two parts with the phase of these three, rescaled on the way if `to` is not `from`.
std::vector<Poly> relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                              const Base& from, const Base& to, i64 multiplier = 1);

std::vector<Poly> automorphism(const Gadget& gadget, const AutomorphismKey& key,
                               std::span<const Poly> parts);

}  // namespace cyclotome::rlwe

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
  Gadget(const Base& q, Base p, size_t digit_count);

  SwitchingKey make_key(const Poly& old_secret, const Secret& secret, Stream& stream) const;

  // Two parts whose phase is c * s' plus a small error, for c modulo any subset of Q.
  Pair switch_key(const Sum& c, const Base& base, const SwitchingKey& key) const;

 private:
  struct Digit {
    size_t index;
    Base base;
    Sum value;
  };

  std::vector<Digit> decompose(const Sum& c, const Base& base) const;
  static Pair inner_product(const Sum& c, std::span<const Digit> digits, const SwitchingKey& key,
                            const Base& wide);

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

// Two parts with the phase of these three, under the key that switches s^2 to s.
std::vector<Poly> relinearize(const Gadget& gadget, const SwitchingKey& key,
                              std::span<const Sum> parts, const Base& base);

std::vector<Poly> automorphism(const Gadget& gadget, const AutomorphismKey& key,
                               std::span<const Poly> parts);

}  // namespace cyclotome::rlwe

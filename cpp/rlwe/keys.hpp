// RLWE secrets, samples and encryptions of zero. This layer never sees a plaintext modulus.
#pragma once

#include <array>

#include "random/stream.hpp"
#include "ring/sum.hpp"

namespace cyclotome::rlwe {

// A uniform ternary s.
class Secret {
 public:
  // The base holds every prime that keys and ciphertexts will use.
  Secret(const Base& base, Stream& stream);

  const Row& coefficients() const { return *coefficients_; }
  const Poly& poly() const { return poly_; }
  Poly square(const Base& base) const;

  // c0 + c1 * s, and + c2 * s^2 if there is a third part.
  Sum phase(std::span<const Poly> parts) const;

 private:
  SharedRow coefficients_;
  Poly poly_;
};

// Two parts with a small phase. They are left as sums, so that adding a message costs no transform.
using Pair = std::array<Sum, 2>;

// (e - a * s, a), with a expanded from a public seed.
Pair encrypt_zero(const Secret& secret, const Base& base, Stream& stream);

// An encryption of zero modulo the ciphertext primes and at least one more.
class PublicKey {
 public:
  PublicKey(const Secret& secret, const Base& base, Stream& stream);

  // (b * u + e0, a * u + e1) scaled down to `base`, which leaves little but the noise of that
  // rounding (KPZ, section 3.1).
  Pair encrypt_zero(const Base& base, Stream& stream) const;

 private:
  std::vector<Poly> parts_;
};

std::vector<Poly> compute(std::span<const Sum> parts, const Base& base);

}  // namespace cyclotome::rlwe

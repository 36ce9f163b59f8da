// RLWE secrets and encryptions of zero. This layer never sees a plaintext modulus.
#pragma once

#include "random/stream.hpp"
#include "ring/conversion.hpp"

namespace cyclotome::rlwe {

// An error polynomial, as one part.
LazyParts sample_error(const Ring& ring, Stream& stream);

// Flooding noise, as one part: its coefficients are uniform over 2^width integers around 0.
LazyParts sample_flood(size_t n, size_t width, Stream& stream);

// The parts (x - a * s, a), for one part x. The uniform a is expanded from a public seed, which
// must never be used twice under one secret.
LazyParts encrypt_seeded(LazyParts x, Poly secret, const Seed& seed);

// An RLWE sample (b, a) as it is stored: b, and the seed of a.
struct SeededPair {
  Poly body;
  Seed seed;

  std::vector<Poly> parts() const;
};

// A ternary secret s, as coefficients and as evaluations. It is uniform unless it is given.
class Secret {
 public:
  // The base holds every prime that keys and ciphertexts will use.
  Secret(const Base& base, Stream& stream);
  Secret(const Base& base, Row coefficients);

  const Row& coefficients() const { return *coefficients_; }

  const Poly& poly() const { return poly_; }
  SharedRow square(const Prime& prime) const;

  // The phase c0 + c1 * s (+ c2 * s^2), as one part. The secret and the parts must outlive it.
  LazyParts phase(std::span<const Poly> parts) const;
  LazyParts encrypt_zero(const Seed& seed, Stream& stream) const;

 private:
  SharedRow coefficients_;
  Poly poly_;
};

// An encryption (b, a) of zero, modulo the ciphertext primes and usually one special prime.
class PublicKey {
 public:
  PublicKey(const Secret& secret, const Base& base, const Seed& seed, Stream& stream)
      : seed_(seed), parts_(compute(secret.encrypt_zero(seed, stream), base)) {}
  explicit PublicKey(const SeededPair& pair) : seed_(pair.seed), parts_(pair.parts()) {}

  SeededPair seeded() const { return {parts_[0], seed_}; }
  bool belongs_to(const Secret& secret) const;

  // (b * u + e0, a * u + e1) for a fresh ternary u, rescaled to `base`. Dividing by the special
  // prime leaves little more than the noise of that rounding (KPZ, section 3.1).
  LazyParts encrypt_zero(const Base& base, Stream& stream) const {
    return encrypt_zero(parts_[0].base(), base, stream);
  }
  // The same from only some of the key's primes, which is cheaper for a short base.
  LazyParts encrypt_zero(const Base& wide, const Base& base, Stream& stream) const;

 private:
  Seed seed_;
  std::vector<Poly> parts_;
};

}  // namespace cyclotome::rlwe

// RLWE secrets and encryptions of zero. This layer never sees a plaintext modulus.
#pragma once

#include "random/stream.hpp"
#include "ring/conversion.hpp"

namespace cyclotome::rlwe {

// One part.
LazyParts sample_error(const Ring& ring, Stream& stream);

// One part, whose coefficients are uniform over 2^width integers around 0.
LazyParts sample_flood(size_t n, size_t width, Stream& stream);

// (x - a * s, a) for one part x, with a expanded from a public seed.
LazyParts mask(LazyParts x, Poly secret, const Seed& seed);

// Those two parts as they are stored.
struct Masked {
  Poly body;
  Seed seed;

  std::vector<Poly> parts() const;
};

// A ternary s, which is uniform unless its coefficients are given.
class Secret {
 public:
  // The base holds every prime that keys and ciphertexts will use.
  Secret(const Base& base, Stream& stream);
  Secret(const Base& base, Row coefficients);

  const Row& coefficients() const { return *coefficients_; }
  Row copy_coefficients() const;
  const Poly& poly() const { return poly_; }
  SharedRow square(const Prime& prime) const;

  // c0 + c1 * s, and + c2 * s^2 if there is a third part.
  LazyRow phase(std::span<const Poly> parts, const Prime& prime) const;
  LazyParts encrypt_zero(const Seed& seed, Stream& stream) const;

 private:
  SharedRow coefficients_;
  Poly poly_;
};

// An encryption of zero modulo the ciphertext primes, and usually one more.
class PublicKey {
 public:
  PublicKey(const Secret& secret, const Base& base, Stream& stream);
  explicit PublicKey(const Masked& masked) : seed_(masked.seed), parts_(masked.parts()) {}

  Masked masked() const { return {parts_[0], seed_}; }
  bool is_under(const Secret& secret) const;

  // (b * u + e0, a * u + e1) scaled down to `base`, which leaves little but the noise of that
  // rounding (KPZ, section 3.1).
  LazyParts encrypt_zero(const Base& base, Stream& stream) const;

 private:
  Seed seed_;
  std::vector<Poly> parts_;
};

}  // namespace cyclotome::rlwe

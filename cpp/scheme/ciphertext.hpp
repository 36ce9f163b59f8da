// Ciphertexts of both schemes.
#pragma once

#include <vector>

#include "ring/poly.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

// Names a key pair.
using Fingerprint = Seed;

struct Owner {
  Fingerprint fingerprint;
  Parameters parameters;
};

// An immutable value. The parts are always in evaluation form.
struct Ciphertext {
  std::vector<Poly> parts;
  State state;
  std::shared_ptr<const Owner> owner;
  std::optional<Seed> seed = std::nullopt;  // of c1, in an encryption under the secret key

  const Base& base() const { return parts.front().base(); }
  // Whether c0 alone holds the plaintext, as after x - x or x * 0.
  bool shows_its_value() const;
};

// Throws a KeyMismatchError unless x belongs to this key pair, and its state means the same there.
void check_owner(const Ciphertext& x, const Owner& owner);
// The same for x with any parameters on that ring.
void check_same_secret(const Ciphertext& x, const Owner& owner);

}  // namespace cyclotome

// Ciphertexts of both schemes.
#pragma once

#include <vector>

#include "ring/poly.hpp"
#include "scheme/noise.hpp"

namespace cyclotome {

// Names a key pair.
using Fingerprint = Seed;

// An immutable value. The parts are always in evaluation form.
struct Ciphertext {
  std::vector<Poly> parts;
  State state;
  Fingerprint fingerprint;

  const Base& base() const { return parts.front().base(); }
};

// Throws a KeyMismatchError unless x belongs to this key pair.
void check_owner(const Ciphertext& x, const Fingerprint& fingerprint);

}  // namespace cyclotome

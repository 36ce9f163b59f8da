#pragma once

#include "ckks/noise/state.hpp"
#include "ckks/parameters/parameters.hpp"
#include "rlwe/ciphertext.hpp"

namespace cyclotome::ckks {

// What a ciphertext was made under, and so which others it can be combined with.
struct KeyId {
  rlwe::Fingerprint fingerprint;
  Parameters parameters;
};

// An immutable ciphertext: two or three polynomials in evaluation form, and their completed state.
struct Ciphertext {
  std::vector<Poly> parts;
  State state;
  std::shared_ptr<const KeyId> key_id;
  std::optional<Seed> seed = std::nullopt;  // of c1, in an encryption under the secret key

  const Base& base() const { return parts.front().base(); }
};

// Throws a KeyMismatchError unless x belongs to this key pair, and its state means the same there.
void check_key_id(const Ciphertext& x, const KeyId& key_id);

}  // namespace cyclotome::ckks

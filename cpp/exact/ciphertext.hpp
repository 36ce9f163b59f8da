// Ciphertexts of both schemes.
#pragma once

#include "exact/noise/state.hpp"
#include "exact/parameters/parameters.hpp"
#include "rlwe/ciphertext.hpp"

namespace cyclotome::exact {

using rlwe::Fingerprint;

// What a ciphertext was made under, and so which others it can be combined with.
struct KeyId {
  Fingerprint fingerprint;
  Parameters parameters;
};

// An immutable ciphertext: two or three polynomials in evaluation form, and their public state.
struct Ciphertext {
  std::vector<Poly> parts;
  State state;
  std::shared_ptr<const KeyId> key_id;
  std::optional<Seed> seed = std::nullopt;  // of c1, in an encryption under the secret key

  const Base& base() const { return parts.front().base(); }
  bool is_trivial() const { return rlwe::is_trivial(parts); }
  Ciphertext first_two_parts() const;
};

// Throws a KeyMismatchError unless x belongs to this key pair, and its state means the same there.
void check_key_id(const Ciphertext& x, const KeyId& key_id);

}  // namespace cyclotome::exact

// What the ciphertexts of all schemes have in common.
#pragma once

#include "ring/poly.hpp"

namespace cyclotome::rlwe {

// A random public name of a key pair.
using Fingerprint = Seed;

// Throws the KeyMismatchError for a ciphertext of another key pair.
[[noreturn]] void refuse_other_key_pair();

// Throws it unless two keys' identities have one secret, under any parameters on its ring.
template <class KeyId>
void check_same_secret(const KeyId& a, const KeyId& b) {
  if (a.fingerprint != b.fingerprint || a.parameters.ring.m != b.parameters.ring.m)
    refuse_other_key_pair();
}

// Whether c0 alone holds the plaintext, as after x - x or x * 0.
bool is_trivial(std::span<const Poly> parts);

}  // namespace cyclotome::rlwe

// What the ciphertexts of all schemes have in common.
#pragma once

#include "ring/poly.hpp"

namespace cyclotome::rlwe {

// A random public name of a key pair.
using Fingerprint = Seed;

// Throws the KeyMismatchError for a ciphertext of another key pair.
[[noreturn]] void refuse_other_key_pair();

// Whether c0 alone holds the plaintext, as after x - x or x * 0.
bool is_trivial(std::span<const Poly> parts);

}  // namespace cyclotome::rlwe

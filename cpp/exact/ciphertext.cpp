#include "exact/ciphertext.hpp"

#include <tuple>

namespace cyclotome::exact {
namespace {

// The fingerprint alone is not enough: a stored one is not authenticated, and one insecure seed
// gives the same fingerprint under all parameters.
auto identity(const KeyId& key_id) {
  const Options& options = key_id.parameters.options;
  return std::tie(key_id.fingerprint, options.scheme, options.t, options.noise.norm,
                  options.bgv.dynamic, options.sharing.parties, key_id.parameters.ring.m,
                  key_id.parameters.chain);
}

}  // namespace

Ciphertext Ciphertext::first_two_parts() const {
  Ciphertext x{{parts[0], parts[1]}, state, key_id};
  x.state.parts = 2;
  return x;
}

void check_key_id(const Ciphertext& x, const KeyId& key_id) {
  if (x.key_id.get() != &key_id && identity(*x.key_id) != identity(key_id))
    rlwe::refuse_other_key_pair();
}

}  // namespace cyclotome::exact

#include "exact/ciphertext.hpp"

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"

namespace cyclotome::exact {
namespace {

// The fingerprint alone is not enough: a stored one is not authenticated, and one insecure seed
// gives the same fingerprint under all parameters.
auto identity(const KeyId& key_id) {
  const Options& options = key_id.parameters.options;
  return std::tie(key_id.fingerprint, options.scheme, options.t, options.noise.norm,
                  options.bgv.dynamic, key_id.parameters.ring.m, key_id.parameters.chain);
}

[[noreturn]] void refuse() {
  throw KeyMismatchError(
      "This ciphertext belongs to another key pair. Equal parameters are not enough: use the "
      "context and the secret key from one call of keygen.");
}

}  // namespace

// One row is enough to test: in any other ciphertext, it is zero with negligible probability.
bool Ciphertext::is_trivial() const {
  return std::ranges::all_of(std::span(parts).subspan(1), [&](const Poly& part) {
    return std::ranges::all_of(part.row(base()[0])->words(), [](u64 word) { return word == 0; });
  });
}

Ciphertext Ciphertext::first_two_parts() const {
  Ciphertext x{{parts[0], parts[1]}, state, key_id};
  x.state.parts = 2;
  return x;
}

void check_key_id(const Ciphertext& x, const KeyId& key_id) {
  if (x.key_id.get() != &key_id && identity(*x.key_id) != identity(key_id)) refuse();
}

void check_same_secret(const Ciphertext& x, const KeyId& key_id) {
  const auto secret = [](const KeyId& id) {
    return std::tie(id.fingerprint, id.parameters.ring.m);
  };
  if (secret(*x.key_id) != secret(key_id)) refuse();
}

}  // namespace cyclotome::exact

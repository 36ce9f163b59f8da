#include "scheme/ciphertext.hpp"

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

// A fingerprint is not enough, as a stored one is only a claim, and one seed serves many options.
auto identity(const Owner& owner) {
  const auto& [options, ring, chain, keys, depth] = owner.parameters;
  return std::tie(owner.fingerprint, options.scheme, options.t, options.model, options.dynamic,
                  ring.m, chain);
}

[[noreturn]] void refuse() {
  throw KeyMismatchError(
      "This ciphertext belongs to another key pair. Equal parameters are not enough: use the "
      "context and the secret key from one call of keygen.");
}

}  // namespace

// A zero row in any other ciphertext is as good as impossible.
bool Ciphertext::shows_its_value() const {
  return std::ranges::all_of(std::span(parts).subspan(1), [&](const Poly& part) {
    return std::ranges::all_of(part.row(base()[0])->words(), [](u64 word) { return word == 0; });
  });
}

void check_owner(const Ciphertext& x, const Owner& owner) {
  if (x.owner.get() != &owner && identity(*x.owner) != identity(owner)) refuse();
}

void check_same_secret(const Ciphertext& x, const Owner& owner) {
  const Owner& its = *x.owner;
  if (its.fingerprint != owner.fingerprint || its.parameters.ring.m != owner.parameters.ring.m) {
    refuse();
  }
}

}  // namespace cyclotome

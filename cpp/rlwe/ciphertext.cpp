#include "rlwe/ciphertext.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome::rlwe {

void refuse_other_key_pair() {
  throw KeyMismatchError(
      "This ciphertext belongs to another key pair. Equal parameters are not enough: use the "
      "context and the secret key from one call of keygen.");
}

// One row is enough to test: in any other ciphertext, it is zero with negligible probability.
bool is_trivial(std::span<const Poly> parts) {
  return std::ranges::all_of(parts.subspan(1), [](const Poly& part) {
    return std::ranges::all_of(part.row(part.base()[0])->words(),
                               [](u64 word) { return word == 0; });
  });
}

}  // namespace cyclotome::rlwe

#include "scheme/ciphertext.hpp"

#include "base/errors.hpp"

namespace cyclotome {

void check_owner(const Ciphertext& x, const Fingerprint& fingerprint) {
  if (x.fingerprint == fingerprint) return;
  throw KeyMismatchError(
      "This ciphertext belongs to another key pair. Equal parameters are not enough: use the "
      "context and the secret key from one call of keygen.");
}

}  // namespace cyclotome

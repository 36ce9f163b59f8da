#pragma once

#include "exact/tables.hpp"
#include "rlwe/key_store.hpp"

namespace cyclotome::exact {

// The public half of a key pair, which SecretKey::make_context generates. It is only data: an
// Encryptor and an Evaluator work on it. It is immutable, and safe to share between threads.
struct Context {
  std::shared_ptr<const Tables> tables;
  rlwe::KeyStore keys;

  // A copy without the evaluation keys.
  Context for_encryption() const { return {tables, rlwe::KeyStore(keys.public_key())}; }
};

}  // namespace cyclotome::exact

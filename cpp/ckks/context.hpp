#pragma once

#include "ckks/tables.hpp"
#include "rlwe/key_store.hpp"

namespace cyclotome::ckks {

// The public half of a key pair, which SecretKey::make_context generates. It is only data: an
// Evaluator works on it. It is immutable, and safe to share between threads.
struct Context {
  std::shared_ptr<const Tables> tables;
  std::shared_ptr<const rlwe::KeyStore> keys;
  bool is_guarded = true;

  // A copy without the evaluation keys.
  Context for_encryption() const {
    return {tables, std::make_shared<const rlwe::KeyStore>(keys->public_key())};
  }
  // A copy with no guard and no reserved level, for a circuit that has proved its own bounds.
  Context unguarded() const { return {tables, keys, false}; }
};

}  // namespace cyclotome::ckks

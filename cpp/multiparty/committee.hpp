// Keys that several parties share, against passive parties (Mouchet et al., ePrint 2020/304).
//
// The joint secret is the sum of a ternary one from each party. All that a party draws comes from
// one seed of its own, so it keeps no state between rounds, and repeats itself when asked again.
// docs/internals/multiparty.md has the protocols and their bounds.
#pragma once

#include "model/options.hpp"
#include "random/prf.hpp"
#include "scheme/rlwe_tables.hpp"

namespace cyclotome::multiparty {

// The first word of each derivation, which keeps the streams of one key apart.
enum class Purpose : std::uint8_t {
  kFingerprint,
  kSecret,
  kPublicKey,
  kRelinearization,
  kAutomorphism,
  kShamir,
  kFlood,
  kMask,
};

// The keys that a party has in common with each other one alone, by that party's number. Its own
// entry is not used.
using PairKeys = std::span<const Seed>;

// The randomness for one purpose from a key, which is unrelated under each common seed.
Cascade derive(const Seed& key, const Seed& common, Purpose purpose);

// A joint key's fingerprint ends in a zero word, which tells it from the random one of an ordinary
// key pair with the same parameters.
Seed joint_fingerprint(const Seed& common);
inline bool is_joint(const Seed& fingerprint) { return fingerprint.back() == 0; }

// What all parties know before any message. It is immutable, and does not depend on the scheme.
struct Committee {
  std::shared_ptr<const RlweTables> tables;
  Sharing sharing;
  Seed common;
  Base public_base;            // of the public key that a context holds
  Base share_base;             // every prime that a decryption share can have
  std::vector<u64> exponents;  // of the automorphisms that get keys, in ascending order

  size_t parties() const { return static_cast<size_t>(sharing.parties); }
  size_t threshold() const { return static_cast<size_t>(sharing.threshold); }
  Base key_base() const { return tables->q() | tables->p(); }

  Cascade derive(const Seed& key, Purpose purpose) const {
    return multiparty::derive(key, common, purpose);
  }
  // The term of the joint secret that a party's seed gives.
  rlwe::Secret secret(const Seed& own, const Base& base) const;
  void check_member(size_t party, PairKeys pair_keys) const;
};

}  // namespace cyclotome::multiparty

#pragma once

#include <map>
#include <optional>

#include "rlwe/gadget.hpp"

namespace cyclotome::rlwe {

// The key for X -> X^k. It switches from s to s(X^(1/k)), and the permutation is applied after
// that. So all automorphisms of a ciphertext can share one decomposition.
struct AutomorphismKey {
  Permutation sources;
  SwitchingKey key;
};

// The evaluation keys of one gadget.
struct KeySet {
  SharedGadget gadget;
  SwitchingKey relinearization;
  std::map<u64, AutomorphismKey> automorphisms;

  // The key for X -> X^k, or a MissingKeyError.
  const AutomorphismKey& automorphism(u64 k) const;
};

// Each k for which X -> X^k has a key. nullopt means no evaluation keys, not even to relinearize.
using Exponents = std::optional<std::vector<u64>>;

// Generates or loads the key of an automorphism, or the relinearization key if `sources` is null.
using KeySource = std::function<SwitchingKey(const Gadget&, const Permutation* sources)>;
using KeyVisitor = std::function<void(const Gadget&, const SwitchingKey&)>;

// Everything public about one secret: the encryption key and, for each gadget, a relinearization
// key and the automorphism keys. It is immutable, and does not depend on the scheme.
class KeyStore {
 public:
  // For encryption alone.
  explicit KeyStore(PublicKey public_key) : public_key_(std::move(public_key)) {}
  // Calls `source` in the order of for_each_key, if the exponents ascend.
  KeyStore(PublicKey public_key, std::span<const SharedGadget> gadgets, const Exponents& exponents,
           const KeySource& source);

  const PublicKey& public_key() const { return public_key_; }
  bool has_evaluation_keys() const { return !sets_.empty(); }
  // The keys of gadgets[index], or a MissingKeyError.
  const KeySet& key_set(size_t index) const;
  void for_each_key(const KeyVisitor& visit) const;

 private:
  PublicKey public_key_;
  std::vector<KeySet> sets_;
};

// Generates a key with fresh errors from `stream`. `sources` is as in KeySource.
SwitchingKey generate_key(const Gadget& gadget, const Secret& secret, const Permutation* sources,
                          const PublicSeeds& seeds, Stream& stream, const Tick& tick = {});

}  // namespace cyclotome::rlwe

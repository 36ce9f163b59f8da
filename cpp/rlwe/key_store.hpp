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

// An automorphism's key, which is made when it is first needed. It is safe to share between
// threads.
class DeferredKey {
 public:
  explicit DeferredKey(std::function<AutomorphismKey()> make) : make_(std::move(make)) {}
  explicit DeferredKey(AutomorphismKey key)
      : key_(std::make_shared<const AutomorphismKey>(std::move(key))) {}

  const AutomorphismKey& get() const;

 private:
  std::function<AutomorphismKey()> make_;
  mutable std::shared_ptr<const AutomorphismKey> key_;
};

// The evaluation keys of one gadget.
struct KeySet {
  SharedGadget gadget;
  SwitchingKey relinearization;
  std::map<u64, DeferredKey> automorphisms;

  // The key for X -> X^k, or a MissingKeyError.
  const AutomorphismKey& automorphism(u64 k) const;
};

// Each k for which X -> X^k has a key, and how that is held. nullopt means no evaluation keys, not
// even to relinearize.
using Exponents = std::optional<std::map<u64, Uniform>>;

// Generates or loads the key of an automorphism, or the relinearization key if `sources` is null.
using KeySource = std::function<SwitchingKey(const Gadget&, const Permutation* sources, Uniform)>;
// Passes over the next key, and returns a source that gives it at any later time.
using KeyDeferral = std::function<KeySource(const Gadget&)>;
using KeyVisitor = std::function<void(const Gadget&, const SwitchingKey&)>;

// Everything public about one secret: the encryption key and, for each gadget, a relinearization
// key and the automorphism keys. It is immutable, and does not depend on the scheme.
class KeyStore {
 public:
  // For encryption alone.
  explicit KeyStore(PublicKey public_key) : public_key_(std::move(public_key)) {}
  // Calls `source` in the order of for_each_key. With `defer`, the automorphisms go to that
  // instead.
  KeyStore(PublicKey public_key, std::span<const SharedGadget> gadgets, const Exponents& exponents,
           const KeySource& source, const KeyDeferral& defer = {});

  const PublicKey& public_key() const { return public_key_; }
  bool has_evaluation_keys() const { return !sets_.empty(); }
  // The keys of gadgets[index], or a MissingKeyError.
  const KeySet& key_set(size_t index) const;
  void for_each_key(const KeyVisitor& relinearization, const KeyVisitor& automorphism) const;

 private:
  PublicKey public_key_;
  std::vector<KeySet> sets_;
};

// Generates a key with fresh errors from `stream`. `sources` is as in KeySource.
SwitchingKey generate_key(const Gadget& gadget, const Secret& secret, const Permutation* sources,
                          const PublicSeeds& seeds, Stream& stream,
                          Uniform uniform = Uniform::kHeld, const Tick& tick = {});

}  // namespace cyclotome::rlwe

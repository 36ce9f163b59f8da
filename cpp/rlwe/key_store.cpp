#include "rlwe/key_store.hpp"

#include "base/errors.hpp"
#include "base/fork_safe_lock.hpp"

namespace cyclotome::rlwe {

// Threads that come at once each make the key, so that none waits under a lock. The first is kept.
const AutomorphismKey& DeferredKey::get() const {
  if (const ForkSafeLock<DeferredKey> lock; key_) return *key_;
  const auto made = std::make_shared<const AutomorphismKey>(make_());
  const ForkSafeLock<DeferredKey> lock;
  if (!key_) key_ = made;
  return *key_;
}

const AutomorphismKey& KeySet::automorphism(u64 k) const {
  if (const auto key = automorphisms.find(k); key != automorphisms.end()) return key->second.get();
  throw MissingKeyError(text("There is no key for the automorphism X -> X^", k, "."));
}

KeyStore::KeyStore(PublicKey public_key, std::span<const SharedGadget> gadgets,
                   const Exponents& exponents, const KeySource& source, const KeyDeferral& defer)
    : public_key_(std::move(public_key)) {
  if (!exponents) return;
  for (const SharedGadget& gadget : gadgets) {
    KeySet& keys = sets_.emplace_back(KeySet{gadget, source(*gadget, nullptr, Uniform::kHeld), {}});
    for (const auto& [k, uniform] : *exponents) {
      const auto make = [gadget, k, uniform, from = defer ? defer(*gadget) : source] {
        const Permutation sources = gadget->q().ring().automorphism(k);
        return AutomorphismKey{sources, from(*gadget, &sources, uniform)};
      };
      keys.automorphisms.emplace(k, defer ? DeferredKey(make) : DeferredKey(make()));
    }
  }
}

const KeySet& KeyStore::key_set(size_t index) const {
  if (has_evaluation_keys()) return sets_[index];
  throw MissingKeyError(
      "There is no relinearization key: this context is for encryption alone. Compute with the "
      "whole context, as in cy.loads(data, ctx).");
}

void KeyStore::for_each_key(const KeyVisitor& relinearization,
                            const KeyVisitor& automorphism) const {
  for (const KeySet& keys : sets_) {
    relinearization(*keys.gadget, keys.relinearization);
    for (const auto& [_, each] : keys.automorphisms) automorphism(*keys.gadget, each.get().key);
  }
}

SwitchingKey generate_key(const Gadget& gadget, const Secret& secret, const Permutation* sources,
                          const PublicSeeds& seeds, Stream& stream, Uniform uniform,
                          const Tick& tick) {
  const Poly& s = secret.poly();
  if (sources == nullptr) {
    const auto square = [&](const Prime& prime) { return secret.square(prime); };
    return gadget.make_key(square, s, seeds, stream, uniform, tick);
  }
  Permutation inverse(sources->size());
  for (u32 i = 0; i < inverse.size(); ++i) inverse[(*sources)[i]] = i;
  const Poly preimage(s.base(), [&](const Prime& at) { return permute(*s.row(at), inverse); });
  return gadget.make_key(s.rows(), preimage, seeds, stream, uniform, tick);
}

}  // namespace cyclotome::rlwe

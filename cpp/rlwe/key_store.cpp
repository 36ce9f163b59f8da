#include "rlwe/key_store.hpp"

#include "base/errors.hpp"

namespace cyclotome::rlwe {

const AutomorphismKey& KeySet::automorphism(u64 k) const {
  if (const auto key = automorphisms.find(k); key != automorphisms.end()) return key->second;
  throw MissingKeyError(text("There is no key for the automorphism X -> X^", k, "."));
}

KeyStore::KeyStore(PublicKey public_key, std::span<const SharedGadget> gadgets,
                   const Exponents& exponents, const KeySource& source)
    : public_key_(std::move(public_key)) {
  if (!exponents) return;
  for (const SharedGadget& gadget : gadgets) {
    KeySet& keys = sets_.emplace_back(KeySet{gadget, source(*gadget, nullptr), {}});
    for (const u64 k : *exponents) {
      const Permutation sources = gadget->q().ring().automorphism(k);
      keys.automorphisms.emplace(k, AutomorphismKey{sources, source(*gadget, &sources)});
    }
  }
}

const KeySet& KeyStore::key_set(size_t index) const {
  if (has_evaluation_keys()) return sets_[index];
  throw MissingKeyError(
      "There is no relinearization key: this context is for encryption alone. Compute with the "
      "whole context, as in cy.loads(data, ctx).");
}

void KeyStore::for_each_key(const KeyVisitor& visit) const {
  for (const KeySet& keys : sets_) {
    visit(*keys.gadget, keys.relinearization);
    for (const auto& [_, automorphism] : keys.automorphisms) visit(*keys.gadget, automorphism.key);
  }
}

SwitchingKey generate_key(const Gadget& gadget, const Secret& secret, const Permutation* sources,
                          const PublicSeeds& seeds, Stream& stream, const Tick& tick) {
  const Poly& s = secret.poly();
  if (sources == nullptr) {
    const auto square = [&](const Prime& prime) { return secret.square(prime); };
    return gadget.make_key(square, s, seeds, stream, tick);
  }
  Permutation inverse(sources->size());
  for (u32 i = 0; i < inverse.size(); ++i) inverse[(*sources)[i]] = i;
  const Poly preimage(s.base(), [&](const Prime& at) { return permute(*s.row(at), inverse); });
  return gadget.make_key(secret.rows(), preimage, seeds, stream, tick);
}

}  // namespace cyclotome::rlwe

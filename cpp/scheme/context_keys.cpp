// A context's keys: making them, and finding them.
#include "base/errors.hpp"
#include "scheme/context.hpp"

namespace cyclotome {
namespace {

rlwe::PublicKey make_public_key(const SecretKey& secret_key) {
  const Instance& instance = *secret_key.instance();
  Stream stream = instance.stream();
  return {secret_key.secret(), instance.public_base(), stream};
}

Context::KeyMaker generator(const SecretKey& secret_key, const Tick& tick) {
  return [&](const rlwe::Gadget& gadget, const Permutation* sources) {
    Stream stream = secret_key.instance()->stream();
    const rlwe::Secret& secret = secret_key.secret();
    return sources == nullptr ? rlwe::make_relinearization_key(gadget, secret, stream, tick)
                              : rlwe::make_automorphism_key(gadget, secret, *sources, stream, tick);
  };
}

}  // namespace

Context::Context(const SecretKey& secret_key, const Exponents& automorphisms, const Tick& tick)
    : Context(secret_key.instance(), make_public_key(secret_key), automorphisms,
              generator(secret_key, tick)) {}

Context::Context(std::shared_ptr<const Instance> instance, rlwe::PublicKey public_key,
                 const Exponents& automorphisms, const KeyMaker& make_key)
    : instance_(std::move(instance)), public_key_(std::move(public_key)) {
  if (!automorphisms) return;
  for (const rlwe::Gadget& gadget : instance_->gadgets()) {
    KeySet& keys = key_sets_.emplace_back(KeySet{&gadget, make_key(gadget, nullptr), {}});
    for (const u64 k : *automorphisms) {
      const Permutation sources = instance_->q().ring().automorphism(k);
      keys.automorphisms.emplace(k, rlwe::AutomorphismKey{sources, make_key(gadget, &sources)});
    }
  }
}

void Context::for_each_key(const KeyVisitor& visit) const {
  for (const KeySet& keys : key_sets_) {
    visit(*keys.gadget, keys.relinearization);
    for (const auto& [_, automorphism] : keys.automorphisms) visit(*keys.gadget, automorphism.key);
  }
}

const Context::KeySet& Context::keys_for(const State& x) const {
  if (!key_sets_.empty()) return key_sets_[model().key_set(x)];
  throw MissingKeyError(
      "There is no relinearization key: this context is for encryption alone. Compute with the "
      "whole context, as in cy.loads(data, ctx).");
}

const rlwe::AutomorphismKey& Context::KeySet::automorphism(u64 k) const {
  const auto key = automorphisms.find(k);
  if (key != automorphisms.end()) return key->second;
  throw MissingKeyError(text("There is no key for the automorphism X -> X^", k, "."));
}

}  // namespace cyclotome

#include "rlwe/key_switching.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome::rlwe {
namespace {

// The secret that this permutation turns into s.
Poly preimage(const Poly& secret, const Permutation& sources) {
  Permutation inverse(sources.size());
  for (u32 i = 0; i < sources.size(); ++i) inverse[sources[i]] = i;
  return {secret.base(), [&](const Prime& prime) { return permute(*secret.row(prime), inverse); }};
}

Decomposition decompose_mask(const Gadget& gadget, std::span<const Poly> parts, bool hoists) {
  require(parts.size() == 2, "a change of secret takes two parts");
  Decomposition digits = gadget.decompose(lazy({parts[1]}), parts[1].base());
  return hoists ? gadget.hoist(std::move(digits)) : digits;
}

}  // namespace

SwitchingKey make_automorphism_key(const Gadget& gadget, const Secret& secret,
                                   const Permutation& sources, Stream& stream, const Tick& tick) {
  return gadget.make_key([&](const Prime& prime) { return secret.poly().row(prime); },
                         preimage(secret.poly(), sources), stream, tick);
}

SwitchingKey make_relinearization_key(const Gadget& gadget, const Secret& secret, Stream& stream,
                                      const Tick& tick) {
  return gadget.make_key([&](const Prime& prime) { return secret.square(prime); }, secret.poly(),
                         stream, tick);
}

LazyParts relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                      const Base& from, const Base& to, i64 multiplier) {
  // The decomposition runs the chain for the last part, and the first two wait here.
  std::vector<LazyRows> waiting(from.size());
  const auto last = [&](const Prime& prime) {
    LazyRows& rows = waiting[from.index(prime)] = parts(prime);
    require(rows.size() == 3, "relinearization takes three parts");
    LazyRows taken = {std::move(rows.back())};
    rows.pop_back();
    return taken;
  };
  Decomposition digits = gadget.decompose(last, from);
  parts = nullptr;
  return gadget.scale_down(gadget.inner_product(std::move(digits), key),
                           take_once(from, std::move(waiting)), from, to, multiplier);
}

std::vector<Poly> switch_secret(const Gadget& gadget, const SwitchingKey& key,
                                std::span<const Poly> parts, Form form) {
  const Decomposition digits = decompose_mask(gadget, parts, false);
  const Base& base = digits.base;
  LazyParts switched = gadget.inner_product(digits, key, parts.data());
  return compute(gadget.scale_down(std::move(switched), nullptr, base, base), base, form);
}

std::vector<std::vector<Poly>> automorphisms(const Gadget& gadget,
                                             std::span<const AutomorphismKey* const> keys,
                                             std::span<const Poly> parts, const Tick& tick) {
  const Decomposition digits = decompose_mask(gadget, parts, keys.size() > 1);
  const Base& base = digits.base;
  std::vector<std::vector<Poly>> images;
  for (const AutomorphismKey* key : keys) {
    LazyParts switched = gadget.inner_product(digits, key->key, parts.data());
    LazyParts image =
        permute(gadget.scale_down(std::move(switched), nullptr, base, base), key->sources);
    images.push_back(compute(image, base));
    if (tick) tick();
  }
  return images;
}

std::vector<Poly> linear_map(const Gadget& gadget, std::span<const MapTerm> terms,
                             std::span<const Poly> parts, const Base& to, i64 multiplier,
                             const Tick& tick) {
  constexpr size_t kBatch = 4;  // the terms that one pass adds to the total
  const auto keyed = std::ranges::count_if(terms, [](const MapTerm& term) { return term.key; });
  require(keyed > 0, "a linear map takes an automorphism");
  const Decomposition digits = decompose_mask(gadget, parts, keyed > 1);
  std::vector<LazyParts> images;
  for (const auto& [key, _] : terms) {
    images.push_back(key == nullptr ? lazy({parts[0], parts[1]})
                                    : permute(gadget.inner_product(digits, key->key, parts.data()),
                                              key->sources));
  }

  const auto total = [&](const Prime& prime) {
    std::vector<Products> sums(2);
    const auto flush = [&] {
      const LazyRows rows = product_sums(prime, sums);
      for (size_t part = 0; part < 2; ++part) sums[part] = {{}, {}, rows[part].compute()};
    };
    for (size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].key == nullptr && gadget.special().find(prime)) continue;
      if (sums[0].a.size() == kBatch) flush();
      const LazyRows rows = images[i](prime);
      for (size_t part = 0; part < 2; ++part) {
        sums[part].a.push_back(rows[part].compute());
        sums[part].b.push_back(terms[i].multiplier.row(prime));
      }
    }
    if (tick) tick();
    return product_sums(prime, sums);
  };
  return compute(gadget.scale_down(total, nullptr, digits.base, to, multiplier), to);
}

}  // namespace cyclotome::rlwe

// What key switching is for: relinearization, automorphisms, and linear maps made of those.
#pragma once

#include <vector>

#include "rlwe/gadget.hpp"

namespace cyclotome::rlwe {

// The key for X -> X^k. It switches s to s(X^(1/k)), and the permutation comes after. So every
// automorphism of a ciphertext starts from the same digits.
struct AutomorphismKey {
  Permutation sources;
  SwitchingKey key;
};

SwitchingKey make_relinearization_key(const Gadget& gadget, const Secret& secret, Stream& stream,
                                      const Tick& tick);
SwitchingKey make_automorphism_key(const Gadget& gadget, const Secret& secret,
                                   const Permutation& sources, Stream& stream, const Tick& tick);

// Two parts with the phase of these three, rescaled on the way if `to` is not `from`.
LazyParts relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                      const Base& from, const Base& to, i64 multiplier = 1);

// Two parts with the same phase, under the key's new secret.
std::vector<Poly> switch_secret(const Gadget& gadget, const SwitchingKey& key,
                                std::span<const Poly> parts, Form form);

// The image of two parts under each key. They share one decomposition. It ticks for each key.
std::vector<std::vector<Poly>> automorphisms(const Gadget& gadget,
                                             std::span<const AutomorphismKey* const> keys,
                                             std::span<const Poly> parts, const Tick& tick);

struct MapTerm {
  const AutomorphismKey* key;  // null for the identity
  Poly multiplier;             // modulo the ciphertext's primes, and P unless the key is null
};

// The sum of multiplier * image, with one decomposition and one rounding, which also rescales. At
// least one term has a key. It ticks for each prime.
std::vector<Poly> linear_map(const Gadget& gadget, std::span<const MapTerm> terms,
                             std::span<const Poly> parts, const Base& to, i64 multiplier,
                             const Tick& tick);

}  // namespace cyclotome::rlwe

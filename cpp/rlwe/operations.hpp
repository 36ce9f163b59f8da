// The operations on whole polynomials that every scheme is built of: weighted sum, sum of products,
// tensor, key switch and automorphisms here, the linear map in linear_map.hpp, and `extend` and
// `rescale` in ring/conversion.hpp. The schemes touch residues through these alone. Those that
// return LazyParts do no work yet: `compute` later runs the composed operations in one pass.
#pragma once

#include "rlwe/key_store.hpp"

namespace cyclotome::rlwe {

// The parts of each term of a sum. All have equally many, and they must outlive the result.
using Terms = std::vector<std::span<const Poly>>;

// Integers of any size: a function from a modulus to words that are congruent to them.
using Weights = std::function<std::vector<i64>(const Modulus&)>;

inline Weights fixed_weights(std::vector<i64> weights) {
  return [weights = std::move(weights)](const Modulus&) { return weights; };
}

// The sum of weights[i] * xs[i]. Here a term may have fewer parts than another.
LazyParts weighted_sum(Terms xs, Weights weights);

// The sum of multipliers[i] * xs[i], and the same for a single lazy term.
LazyParts sum_of_products(Terms xs, std::vector<RowAt> multipliers);
LazyParts multiply(LazyParts x, RowAt multiplier);

// (a0 * b0, a0 * b1 + a1 * b0, a1 * b1) + sum. A null b stands for a, and an empty sum for 0.
LazyParts tensor(LazyParts a, LazyParts b, std::vector<Poly> sum);

// The sum of those three parts over pairs of ciphertexts that are already computed. It takes a few
// pairs in each pass, and ticks for each pair.
LazyParts tensor_sum(const Terms& a, const Terms& b, const Tick& tick);

// round(modulus * x / q) as centred integers, for parts x in coefficient form modulo one prime q.
LazyParts rescale_to_integers(std::span<const Poly> parts, u64 modulus);

// Three parts to two with the same phase c(s), scaled by multiplier * To/From in the same rounding.
LazyParts relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                      const Base& from, const Base& to, i64 multiplier = 1);

// The digits of the second of two parts: for one key switch or, if hoisted, for any number.
Decomposition decompose_second_part(const Gadget& gadget, std::span<const Poly> parts, bool hoists);

// Two parts with the same phase, under the key's new secret.
std::vector<Poly> switch_key(const Gadget& gadget, const SwitchingKey& key,
                             std::span<const Poly> parts, Form form);

// The image of two parts under each key. They share one decomposition. It ticks for each key.
std::vector<std::vector<Poly>> automorphisms(const Gadget& gadget,
                                             std::span<const AutomorphismKey* const> keys,
                                             std::span<const Poly> parts, const Tick& tick);

}  // namespace cyclotome::rlwe

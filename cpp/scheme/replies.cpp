// What readies a ciphertext to be sent back: a small modulus, and fresh randomness.
#include <cmath>

#include "base/errors.hpp"
#include "scheme/context.hpp"

namespace cyclotome {

Ciphertext Context::compact(const Ciphertext& given) const {
  if (state_of(given).parts == 3 && !key_sets_.empty()) return compact(relinearize(given));
  // Storing would hide it, but by then there is no room for that noise.
  const Ciphertext x = given.shows_its_value() ? rerandomize(given, 0) : given;
  const State state = model().compact(x.state);
  return state.rung == x.state.rung ? x : finish(move(x, state), state);
}

Ciphertext Context::rerandomize(const Ciphertext& x, size_t flood_bits) const {
  constexpr Operation kRerandomizing{"rerandomization", "spare_bits, or lower flood_bits"};
  if (state_of(x).parts == 3) return rerandomize(relinearize(x), flood_bits);
  const size_t width = model().flood_width(x.state, flood_bits);
  const State state = checked(model().rerandomize(x.state, width), kRerandomizing);
  Stream stream = instance_->stream();
  LazyParts zero = public_key_.encrypt_zero(instance_->base(state), stream);
  if (width > 0) zero = cyclotome::add(zero, rlwe::sample_flood(x.base().n(), width, stream));
  return finish(cyclotome::add(lazy(x.parts), zero), state);
}

}  // namespace cyclotome

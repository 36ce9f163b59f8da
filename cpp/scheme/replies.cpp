// What readies a ciphertext to be sent back: a small modulus, and fresh randomness.
#include "scheme/context.hpp"

namespace cyclotome {
namespace {

constexpr Operation kHiding{"value, once the encryption of zero that must hide it is added,",
                            "spare_bits"};

Ciphertext first_two_parts(const Ciphertext& x) {
  State state = x.state;
  state.parts = 2;
  return {{x.parts[0], x.parts[1]}, state, x.owner};
}

}  // namespace

Ciphertext Context::compact(const Ciphertext& given) const {
  // Storing would conceal it, but by then there is no room for that noise.
  Ciphertext x = conceal(given);
  if (x.state.parts == 3 && !key_sets_.empty()) x = relinearize(x);
  const State state = model().compact(x.state);
  return state.rung == x.state.rung ? x : finish(move(x, state), state);
}

Ciphertext Context::rerandomize(const Ciphertext& x, size_t flood_bits) const {
  return add_zero(relinearize(x), flood_bits,
                  {"rerandomization", "spare_bits, or lower flood_bits"});
}

Ciphertext Context::conceal(const Ciphertext& x) const {
  check_owner(x, *instance_->owner());
  return x.shows_its_value() ? add_zero(first_two_parts(x), 0, kHiding) : x;
}

Ciphertext Context::hide_operands(const Ciphertext& given) const {
  // A third part is a multiple of the operands too, which an encryption of zero would not cover.
  const Ciphertext x = relinearize(given.shows_its_value() ? first_two_parts(given) : given);
  Ciphertext hidden = add_zero(x, 0, kHiding);
  hidden.state = model().hide_operands(x.state);
  return hidden;
}

Ciphertext Context::add_zero(const Ciphertext& x, size_t flood_bits,
                             const Operation& operation) const {
  const size_t width = model().flood_width(x.state, flood_bits);
  const State state = checked(model().rerandomize(x.state, width), operation);
  Stream stream = instance_->stream();
  LazyParts zero = public_key_.encrypt_zero(instance_->base(state), stream);
  if (width > 0) zero = cyclotome::add(zero, rlwe::sample_flood(x.base().n(), width, stream));
  return finish(cyclotome::add(lazy(x.parts), zero), state);
}

}  // namespace cyclotome

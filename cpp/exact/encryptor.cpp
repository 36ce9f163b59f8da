#include "exact/encryptor.hpp"

namespace cyclotome::exact {

Ciphertext add_message(const Tables& tables, LazyParts zero, const Plaintext& message,
                       const State& fresh) {
  tables.check_fits(message, fresh.t);
  const NoiseModel::Embedding embedding = tables.model().embedding(fresh);
  const Ratio weight = Ratio({}, {fresh.t}) * embedding.weight;
  return tables.finish(add(std::move(zero), scale(lazy(message.lift(embedding.scale)), weight)),
                       fresh);
}

Ciphertext Encryptor::encrypt(const Plaintext& message) const {
  Stream stream = tables_.entropy().stream();
  return add_message(tables_, key_.encrypt_zero(tables_.q(), stream), message,
                     tables_.model().fresh_public());
}

Ciphertext Encryptor::with_worst_case_bound(Ciphertext fresh) const {
  check_key_id(fresh, *tables_.key_id());
  fresh.state.bound = std::max(fresh.state.bound, tables_.model().fresh_either().bound);
  return fresh;
}

Ciphertext Encryptor::add_zero(const Ciphertext& x, size_t flood_bits,
                               const Operation& operation) const {
  const NoiseModel& model = tables_.model();
  const size_t width = model.flood_width(x.state, flood_bits);
  const State state = model.checked(model.rerandomize(x.state, width), operation);
  Stream stream = tables_.entropy().stream();
  LazyParts zero = key_.encrypt_zero(tables_.base(state), stream);
  if (width > 0) zero = add(zero, rlwe::sample_flood(x.base().n(), width, stream));
  return tables_.finish(add(lazy(x.parts), zero), state);
}

Ciphertext Encryptor::hide_trivial(const Ciphertext& x) const {
  check_key_id(x, *tables_.key_id());
  return x.is_trivial() ? add_zero(x.first_two_parts(), 0, kHiding) : x;
}

}  // namespace cyclotome::exact

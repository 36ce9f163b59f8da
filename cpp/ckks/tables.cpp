#include "ckks/tables.hpp"

#include <array>

#include "ckks/encoding/encoder.hpp"

namespace cyclotome::ckks {

Tables::Tables(const Parameters& parameters, std::optional<Seed> insecure_seed,
               std::optional<rlwe::Fingerprint> fingerprint)
    : RlweTables(parameters, insecure_seed),
      model_(parameters),
      imaginary_unit_(Encoder(parameters.ring.n).encode(std::array{Scalar(0, 1)}, 1)),
      key_id_(std::make_shared<const KeyId>(
          KeyId{fingerprint ? *fingerprint : entropy().stream().seed(), parameters})) {}

// No coefficient is larger than the largest slot.
Base Tables::needed_primes(const Ciphertext& x) const {
  check_key_id(x, *key_id_);
  double range = 2.001 * model_.reach(x.state) * model_.scale(x.state.stage).high;
  size_t count = 0;
  while (count < x.base().size() && (count == 0 || range >= 1)) {
    range /= static_cast<double>(x.base()[count++].value());
  }
  return x.base().slice(0, count);
}

}  // namespace cyclotome::ckks

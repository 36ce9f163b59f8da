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

}  // namespace cyclotome::ckks

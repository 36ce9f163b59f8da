#include "ckks/ciphertext.hpp"

#include <tuple>

namespace cyclotome::ckks {

// The fingerprint alone is not enough: a stored one is not authenticated, and one insecure seed
// gives the same fingerprint under all parameters.
void check_key_id(const Ciphertext& x, const KeyId& key_id) {
  const auto identity = [](const KeyId& id) {
    const Parameters& parameters = id.parameters;
    return std::tie(id.fingerprint, parameters.ring.m, parameters.chain, parameters.levels,
                    parameters.options.flood_bits, parameters.options.sharing.parties);
  };
  if (x.key_id.get() != &key_id && identity(*x.key_id) != identity(key_id))
    rlwe::refuse_other_key_pair();
}

}  // namespace cyclotome::ckks

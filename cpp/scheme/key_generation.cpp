#include "scheme/key_generation.hpp"

#include "random/samplers.hpp"

namespace cyclotome {

Row draw_secret(const RlweTables& tables) {
  Stream stream = tables.entropy().stream();
  return sample_ternary(stream, tables.q().n());
}

// Each key has its own stream, which gives its errors and its public seeds.
rlwe::KeyStore generate_keys(const RlweTables& tables, const rlwe::Secret& secret,
                             const Base& public_base, const rlwe::Exponents& automorphisms,
                             const Tick& tick) {
  Stream first = tables.entropy().stream();
  rlwe::PublicKey public_key(secret, public_base, first.seed(), first);
  const auto generate = [&](const rlwe::Gadget& gadget, const Permutation* sources,
                            rlwe::Uniform uniform) {
    Stream stream = tables.entropy().stream();
    return rlwe::generate_key(gadget, secret, sources, rlwe::seeds_from(stream), stream, uniform,
                              tick);
  };
  return {std::move(public_key), tables.gadgets(), automorphisms, generate};
}

}  // namespace cyclotome

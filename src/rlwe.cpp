// Encryptions of zero and key switching, under the secret that a seed stands for.
#include "bindings.hpp"
#include "rlwe/key_switching.hpp"

namespace cyclotome::bindings {
namespace {

// Returns the secret's coefficients, and the parts that `work` makes from it.
template <class Work>
py::tuple with_secret(const Base& all, const Seed& seed, Work work) {
  Stream stream(seed, 0);
  const rlwe::Secret secret(all, stream);
  return py::make_tuple(to_array(secret.coefficients()), to_array(work(secret, stream)));
}

}  // namespace

void bind_rlwe(py::module_& module) {
  module.def("encrypt_zero", [](const Base& q, const Base& p, const Seed& seed) {
    return with_secret(q | p, seed, [&](const rlwe::Secret& secret, Stream& stream) {
      require(q.size() > 0, "a ciphertext needs a prime");
      return compute(rlwe::PublicKey(secret, q | p, stream).encrypt_zero(q, stream), q);
    });
  });
  // Switches c * s^2, for c modulo a subset of q.
  module.def("switch_key", [](const Base& q, const Base& p, size_t digits, const Base& subset,
                              const Words& c, const Seed& seed) {
    return with_secret(q | p, seed, [&](const rlwe::Secret& secret, Stream& stream) {
      const rlwe::Gadget gadget(q, p, digits);
      const rlwe::SwitchingKey key = rlwe::make_relinearization_key(gadget, secret, stream);
      require((subset | q).size() == q.size(), "the subset lies in q");
      return gadget.scale_down(gadget.switch_key(lazy({to_poly(subset, c)}), subset, key), lazy({}),
                               subset, subset);
    });
  });
}

}  // namespace cyclotome::bindings

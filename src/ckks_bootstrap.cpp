// What a CKKS bootstrap needs beyond the evaluator.
#include "ckks/modulus_raiser.hpp"
#include "support/bindings.hpp"

namespace cyclotome::bindings {

void bind_ckks_bootstrap(py::module_& module) {
  engine_class<ckks::Raising>(module, "CkksRaising")
      .def_readonly("modulus", &ckks::Raising::modulus)
      .def_readonly("error", &ckks::Raising::error);
  module.def("ckks_raising", [](u64 n) { return ckks::raising(ring_shape(2 * n)); });
  engine_class<ckks::ModulusRaiser>(module, "CkksSparseKeys")
      .def("raise_modulus", &ckks::ModulusRaiser::raise, WithoutGil());
  module.def(
      "make_ckks_sparse_keys",
      [](const ckks::SecretKey& key, size_t weight) { return ckks::ModulusRaiser(key, weight); },
      WithoutGil());
  module.def(
      "switch_ckks_parameters",
      [](const ckks::Context& to, const ckks::Ciphertext& x) {
        return ckks::switch_parameters(*to.tables, x);
      },
      WithoutGil());
}

}  // namespace cyclotome::bindings

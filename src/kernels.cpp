// Word arithmetic and the choice of kernels.
#include "arith/primes.hpp"
#include "bindings.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/ragged.hpp"

namespace cyclotome::bindings {

void bind_kernels(py::module_& module) {
  // The import calls this, so no table is made later under a lock that a fork could inherit.
  module.def("isa", [] {
    kernels::ragged();
    return kernels::active().name;
  });
  module.def("available_isas", kernels::available);
  module.def("is_prime", is_prime);
  module.def("multiply_mod", [](u64 a, u64 b, u64 q) { return Modulus(q).multiply(a, b); });
  module.def("reduce_mod", [](i64 a, u64 q) { return Modulus(q).reduce_signed(a); });
  module.def("inverse_mod", [](u64 a, u64 q) { return Modulus(q).inverse(a); });
}

}  // namespace cyclotome::bindings

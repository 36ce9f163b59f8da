#include "arith/interpolation.hpp"
#include "arith/primes.hpp"
#include "support/bindings.hpp"

void cyclotome::bindings::bind_arith(py::module_& module) {
  module.def("is_prime", is_prime);
  module.def("prime_base", [](u64 t) { return prime_base(Modulus(t).value()); });
  module.def("interpolate", [](std::vector<u64> values, u64 first, u64 t, const py::object& tick) {
    return without_gil([&] { return interpolate(values, first, Modulus(t), to_tick(tick)); });
  });
}

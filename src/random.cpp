#include "random/samplers.hpp"
#include "support/bindings.hpp"

void cyclotome::bindings::bind_random(py::module_& module) {
  module.def("sample_uniform", [](const Seed& seed, u64 modulus, size_t count) {
    Row row(sample_count(count));
    sample_uniform(seed, Modulus(modulus).value(), row.words());
    return to_array(row);
  });
}

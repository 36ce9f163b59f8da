// The stream cipher and the samplers.
#include "bindings.hpp"
#include "random/samplers.hpp"

namespace cyclotome::bindings {
namespace {

size_t checked(size_t count) {
  require(count <= size_t{1} << 24, "at most 2^24 samples at a time");
  return count;
}

template <Row (*Sample)(Stream&, size_t)>
Integers sample(const Seed& seed, size_t count) {
  Stream stream(seed, 0);
  return to_array(Sample(stream, checked(count)));
}

}  // namespace

void bind_random(py::module_& module) {
  module.attr("GAUSSIAN_THRESHOLDS") = kGaussianThresholds;
  module.def("sample_gaussian", sample<sample_gaussian>);
  module.def("sample_ternary", sample<sample_ternary>);
  module.def("sample_sparse", [](const Seed& seed, size_t count, size_t weight) {
    require(weight <= count, "the weight is at most the count");
    Stream stream(seed, 0);
    return to_array(sample_sparse(stream, checked(count), weight));
  });
  module.def("sample_uniform", [](const Seed& seed, u64 modulus, size_t count) {
    Row row(checked(count));
    sample_uniform(seed, Modulus(modulus).value(), row.words());
    return to_array(row);
  });
  module.def("keystream", [](const Seed& key, u64 nonce, size_t count) {
    Row row(checked(count));
    Stream(key, nonce).fill(row.words());
    return to_array(row);
  });
}

}  // namespace cyclotome::bindings

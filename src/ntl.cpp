// cyclotome._ntl: free functions on polynomials packed as (bytes, width).
#include <pybind11/pybind11.h>

#include <string_view>
#include <utility>

#include "gil.hpp"
#include "ntl/cyclotomic.hpp"
#include "ntl/packing.hpp"

namespace py = pybind11;

namespace cyclotome::ntl {
namespace {

using Wire = std::pair<py::bytes, long>;

NTL::ZZX from_wire(const Wire& a) { return unpack(std::string_view(a.first), a.second); }

// Runs one operation of the m-th ring. An NTL built without threads relies on the GIL.
template <class Operation>
Wire in_ring(long m, const Operation& operation) {
  Packed result;
  {
#ifdef NTL_THREADS
    const cyclotome::bindings::GilRelease release;
#endif
    const CyclotomicRing ring(m);
    result = pack(operation(ring), ring.degree());
  }
  return {py::bytes(result.bytes), result.width};
}

Wire reduce(const Wire& a, long m) {
  return in_ring(m, [x = from_wire(a)](const CyclotomicRing& ring) { return ring.reduce(x); });
}

Wire multiply(const Wire& a, const Wire& b, long m) {
  return in_ring(m, [x = from_wire(a), y = from_wire(b)](const CyclotomicRing& ring) {
    return ring.multiply(x, y);
  });
}

Wire automorphism(const Wire& a, long k, long m) {
  return in_ring(
      m, [x = from_wire(a), k](const CyclotomicRing& ring) { return ring.automorphism(x, k); });
}

}  // namespace
}  // namespace cyclotome::ntl

PYBIND11_MODULE(_ntl, module) {
  namespace ntl = cyclotome::ntl;
  using py::literals::operator""_a;

  module.doc() =
      "Exact arithmetic in Z[X] / Phi_m. A polynomial is (data, width): its coefficients, lowest "
      "first, each `width` bytes of little-endian two's complement.";
  module.def("reduce", &ntl::reduce, "a"_a, "m"_a, "a modulo Phi_m.");
  module.def("multiply", &ntl::multiply, "a"_a, "b"_a, "m"_a, "a * b modulo Phi_m.");
  module.def("automorphism", &ntl::automorphism, "a"_a, "k"_a, "m"_a, "a(X^k) modulo Phi_m.");
}

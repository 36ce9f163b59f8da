// cyclotome._ntl: the slot algebra, and free functions on polynomials packed as (bytes, width).
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string_view>
#include <utility>

#include "engine_class.hpp"
#include "gil.hpp"
#include "ntl/cyclotomic.hpp"
#include "ntl/packing.hpp"
#include "ntl/slots.hpp"
#include "ntl_call.hpp"

namespace py = pybind11;

namespace cyclotome::ntl {
namespace {

using Wire = std::pair<py::bytes, long>;

// A view of a wire, which needs no GIL.
struct Operand {
  explicit Operand(const Wire& a) : bytes(a.first), width(a.second) {}
  NTL::ZZX unpacked() const { return unpack(bytes, width); }

  std::string_view bytes;
  long width;
};

// All work on NTL goes through here. An NTL built without threads relies on the GIL.
template <class Work>
auto freely(const Work& work) {
#ifdef NTL_THREADS
  const bindings::GilRelease release;
#endif
  decltype(work()) result{};
  call_safely([&] { result = work(); });
  return result;
}

// Runs one operation of the m-th ring.
template <class Operation>
Wire in_ring(long m, const Operation& operation) {
  const Packed result = freely([&] {
    const CyclotomicRing ring(m);
    return pack(operation(ring), ring.degree());
  });
  return {py::bytes(result.bytes), result.width};
}

using Array = py::array_t<long, py::array::c_style>;

std::span<const long> flat(const Array& a) { return {a.data(), static_cast<size_t>(a.size())}; }

Array to_array(const Words& words) { return bindings::copy_to_array<long>(words); }

template <auto Map>
Array map_array(const Slots& slots, const Array& given) {
  return to_array(freely([&, words = flat(given)] { return (slots.*Map)(words); }));
}

Wire reduce(const Wire& a, long m) {
  return in_ring(
      m, [x = Operand(a)](const CyclotomicRing& ring) { return ring.reduce(x.unpacked()); });
}

Wire multiply(const Wire& a, const Wire& b, long m) {
  return in_ring(m, [x = Operand(a), y = Operand(b)](const CyclotomicRing& ring) {
    return ring.multiply(x.unpacked(), y.unpacked());
  });
}

Wire automorphism(const Wire& a, long k, long m) {
  return in_ring(m, [x = Operand(a), k](const CyclotomicRing& ring) {
    return ring.automorphism(x.unpacked(), k);
  });
}

}  // namespace
}  // namespace cyclotome::ntl

PYBIND11_MODULE(_ntl, module) {
  namespace ntl = cyclotome::ntl;
  using py::literals::operator""_a;

  cyclotome::bindings::prepare_for_lack_of_memory();
  ntl::install_handlers();
  module.doc() =
      "Exact arithmetic in Z[X] / Phi_m. A polynomial is (data, width): its coefficients, lowest "
      "first, each `width` bytes of little-endian two's complement.";
  module.def("reduce", &ntl::reduce, "a"_a, "m"_a, "a modulo Phi_m.");
  module.def("multiply", &ntl::multiply, "a"_a, "b"_a, "m"_a, "a * b modulo Phi_m.");
  module.def("automorphism", &ntl::automorphism, "a"_a, "k"_a, "m"_a, "a(X^k) modulo Phi_m.");

  cyclotome::bindings::engine_class<ntl::Slots>(module, "Slots")
      .def("encode", ntl::map_array<&ntl::Slots::encode>)
      .def(
          "encode_sums",
          [](const ntl::Slots& slots, const ntl::Array& weights, const ntl::Array& exponents) {
            return ntl::to_array(ntl::freely([&, a = ntl::flat(weights), b = ntl::flat(exponents)] {
              return slots.encode_sums(a, b);
            }));
          })
      .def("factor", &ntl::Slots::factor)
      .def("decode", ntl::map_array<&ntl::Slots::decode>);
  module.def("make_slots",
             [](long m, long p, long t, const ntl::Words& exponents, const ntl::Words& field) {
               return ntl::freely([&] { return ntl::make_slots(m, p, t, exponents, field); });
             });
  module.def("is_irreducible", [](long p, const ntl::Words& field) {
    return ntl::freely([&] { return ntl::is_irreducible(p, field); });
  });
  module.def("linearize",
             [](long p, const ntl::Words& field, const std::vector<ntl::Words>& matrix) {
               return ntl::freely([&] { return ntl::linearize(p, field, matrix); });
             });
}

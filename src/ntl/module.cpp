// cyclotome._ntl: the slot algebra, and free functions on polynomials packed as (bytes, width).
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string_view>
#include <utility>

#include "ntl/bytes.hpp"
#include "ntl/cyclotomic.hpp"
#include "ntl/safe_call.hpp"
#include "ntl/slots.hpp"
#include "support/engine_class.hpp"
#include "support/gil.hpp"

namespace cyclotome::ntl {
namespace {

namespace py = pybind11;

using PackedPoly = std::pair<py::bytes, long>;

// A view of a packed polynomial, which needs no GIL.
struct Operand {
  explicit Operand(const PackedPoly& a) : bytes(a.first), width(a.second) {}
  NTL::ZZX unpacked() const { return unpack(bytes, width); }

  std::string_view bytes;
  long width;
};

// All work on NTL goes through here. An NTL built without threads relies on the GIL.
template <class Work>
auto with_ntl(const Work& work) {
#ifdef NTL_THREADS
  const bindings::GilRelease release;
#endif
  decltype(work()) result{};
  call_safely([&] { result = work(); });
  return result;
}

// operation(ring, operands...) in the m-th ring.
template <class Operation, class... Operands>
PackedPoly in_ring(long m, const Operation& operation, const Operands&... operands) {
  const Packed result = with_ntl([&] {
    const CyclotomicRing ring(m);
    return pack(std::invoke(operation, ring, operands.unpacked()...), ring.degree());
  });
  return {py::bytes(result.bytes), result.width};
}

using Array = py::array_t<long, py::array::c_style>;

std::span<const long> flat(const Array& a) { return {a.data(), static_cast<size_t>(a.size())}; }

Array to_array(const Words& words) { return bindings::copy_to_array<long>(words); }

template <auto Method, class... Arrays>
Array on_arrays(const Slots& slots, const Arrays&... given) {
  return to_array(with_ntl([&, ... words = flat(given)] { return (slots.*Method)(words...); }));
}

PackedPoly reduce(const PackedPoly& a, long m) {
  return in_ring(m, &CyclotomicRing::reduce, Operand(a));
}

PackedPoly multiply(const PackedPoly& a, const PackedPoly& b, long m) {
  return in_ring(m, &CyclotomicRing::multiply, Operand(a), Operand(b));
}

PackedPoly automorphism(const PackedPoly& a, long k, long m) {
  return in_ring(
      m, [k](auto& ring, const NTL::ZZX& x) { return ring.automorphism(x, k); }, Operand(a));
}

}  // namespace

PYBIND11_MODULE(_ntl, module) {
  using py::literals::operator""_a;
  bindings::prepare_for_lack_of_memory();
  install_handlers();
  module.doc() =
      "Exact arithmetic in Z[X] / Phi_m. A polynomial is (data, width): its coefficients, lowest "
      "first, each `width` bytes of little-endian two's complement.";
  module.def("reduce", &reduce, "a"_a, "m"_a, "a modulo Phi_m.");
  module.def("multiply", &multiply, "a"_a, "b"_a, "m"_a, "a * b modulo Phi_m.");
  module.def("automorphism", &automorphism, "a"_a, "k"_a, "m"_a, "a(X^k) modulo Phi_m.");

  bindings::engine_class<Slots>(module, "Slots")
      .def("encode", on_arrays<&Slots::encode, Array>)
      .def("encode_sums", on_arrays<&Slots::encode_sums, Array, Array>)
      .def("factor", &Slots::factor)
      .def("decode", on_arrays<&Slots::decode, Array>);
  module.def("make_slots", [](long m, long p, long t, const Words& exponents, const Words& field) {
    return with_ntl([&] { return make_slots(m, p, t, exponents, field); });
  });
  module.def("is_irreducible", [](long p, const Words& field) {
    return with_ntl([&] { return is_irreducible(p, field); });
  });
  module.def("linearize", [](long p, const Words& field, const std::vector<Words>& matrix) {
    return with_ntl([&] { return linearize(p, field, matrix); });
  });
}

}  // namespace cyclotome::ntl

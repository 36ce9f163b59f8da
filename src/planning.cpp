// Dry runs, and interpolation.
#include "arith/interpolation.hpp"
#include "bindings.hpp"
#include "scheme/rehearsal.hpp"

namespace cyclotome::bindings {
namespace {

using States = const std::vector<State>&;

Rehearsal::States own(const Rehearsal& rehearsal, States xs) {
  for (const State& x : xs) rehearsal.own(x);
  return xs;
}

}  // namespace

// A rehearsal's methods take the arguments of a context's, so that one caller drives both.
void bind_planning(py::module_& module) {
  using In = const State&;
  using Unused = const py::object&;
  engine_class<State>(module, "State")
      .def_property_readonly("stage", &State::stage)
      .def_readonly("bound", &State::bound);
  engine_class<Rehearsal>(module, "Rehearsal")
      .def_property_readonly("least_budget", &Rehearsal::least_budget)
      .def_property_readonly("cost", &Rehearsal::cost)
      .def("moduli", [](Rehearsal& self, In x) { return self.moduli(self.own(x)); })
      .def("encrypt", &Rehearsal::encrypt)
      .def("add",
           [](Rehearsal& self, In a, In b, Unused) { return self.add(self.own(a), self.own(b)); })
      .def("add_plain",
           [](Rehearsal& self, In x, Unused, Unused) { return self.add_plain(self.own(x)); })
      .def("add_scalar", [](Rehearsal& self, In x, Unused) { return self.add_scalar(self.own(x)); })
      .def("weighted_sum",
           [](Rehearsal& self, States xs, const std::vector<i64>& scalars) {
             return self.weighted_sum(own(self, xs), scalars);
           })
      .def("settle", [](Rehearsal& self, In x) { return self.settle(self.own(x)); })
      .def("plain_sum",
           [](Rehearsal& self, States xs, Unused) { return self.plain_sum(own(self, xs)); })
      .def("inner_product",
           [](Rehearsal& self, States a, States b, Unused) {
             return self.inner_product(own(self, a), own(self, b), false);
           })
      .def("multiply_onward",
           [](Rehearsal& self, In a, In b) {
             return self.inner_product(own(self, {a}), own(self, {b}), true);
           })
      .def("multiply_plain",
           [](Rehearsal& self, In x, const Plaintext& plaintext) {
             return self.multiply_plain(self.own(x), plaintext);
           })
      .def("product_in_place",
           [](Rehearsal& self, States a, States b, bool sheds) {
             return self.product_in_place(own(self, a), own(self, b), sheds);
           })
      .def("blend", [](Rehearsal& self, States xs, const std::vector<i64>& scalars,
                       bool sheds) { return self.blend(own(self, xs), scalars, sheds); })
      .def("divide", [](Rehearsal& self, In x,
                        u64 divisor) { return NoiseModel::divide(self.own(x), divisor); })
      .def("raised", &Rehearsal::raised)
      .def("limit", [](Rehearsal& self, In x) { return self.limit(self.own(x)); })
      .def("shed", [](Rehearsal& self, In x) { return self.shed(self.own(x)); })
      .def("linear_map",
           [](Rehearsal& self, In x, const std::vector<std::pair<u64, const Plaintext*>>& terms,
              Unused) { return self.linear_map(self.own(x), terms); })
      .def("automorphisms",
           [](Rehearsal& self, In x, const std::vector<u64>& exponents, Unused) {
             return std::vector(exponents.size(),
                                self.automorphisms(self.own(x), exponents.size()));
           })
      .def("compact", [](Rehearsal& self, In x) { return self.compact(self.own(x)); })
      .def("hide_operands", [](Rehearsal& self, In x) { return self.hide_operands(self.own(x)); })
      .def("rerandomize", [](Rehearsal& self, In x, size_t flood_bits) {
        return self.rerandomize(self.own(x), flood_bits);
      });
  module.def("make_rehearsal", [](const Parameters& parameters) { return Rehearsal(parameters); });
  module.def("interpolate", [](std::vector<u64> values, u64 first, u64 t, const py::object& tick) {
    const GilRelease release;
    return interpolate(std::move(values), first, Modulus(t), to_tick(tick));
  });
}

}  // namespace cyclotome::bindings

// Keys, plaintexts and ciphertexts.
#include "bindings.hpp"
#include "scheme/context.hpp"

namespace cyclotome::bindings {
namespace {

Layout layout(bool slots) { return slots ? Layout::kSlots : Layout::kCoefficients; }

// Calls tick(1), unless that is None. The object must outlive the result.
Tick to_tick(const py::object& tick) {
  if (tick.is_none()) return {};
  return [&tick] {
    const GilHold hold;
    call(tick, py::int_(1));
  };
}

void bind_values(py::module_& module) {
  engine_class<Plaintext>(module, "Plaintext");
  engine_class<Ciphertext>(module, "Ciphertext")
      .def_property_readonly("moduli", [](const Ciphertext& x) { return x.base().values(); })
      .def_property_readonly("factor", [](const Ciphertext& x) { return x.state.factor; })
      .def_property_readonly("parts", [](const Ciphertext& x) { return x.state.parts; })
      .def_property_readonly("bound", [](const Ciphertext& x) { return x.state.bound; })
      .def("residues", [](const Ciphertext& x) { return to_array(x.parts); });
}

void bind_secret_key(py::module_& module) {
  engine_class<SecretKey>(module, "SecretKey")
      .def("encrypt", &SecretKey::encrypt, WithoutGil())
      .def("decrypt",
           [](const SecretKey& key, const Ciphertext& x, bool slots, bool centred) {
             Row values;
             {
               const GilRelease release;
               values = key.decrypt(x, layout(slots), centred);
             }
             return to_array(values);
           })
      .def("noise", &SecretKey::noise, WithoutGil())
      .def("coefficients",
           [](const SecretKey& key) { return to_array(key.secret().coefficients()); });
  module.def(
      "make_secret_key",
      [](const Parameters& parameters, std::optional<Seed> seed) {
        return SecretKey(parameters, seed);
      },
      WithoutGil());
}

void bind_context(py::module_& module) {
  using In = const Ciphertext&;
  using Plain = const Plaintext&;
  engine_class<Context>(module, "Context")
      .def_property_readonly("fingerprint",
                             [](const Context& x) { return x.instance()->owner()->fingerprint; })
      .def_property_readonly("transforms_run",
                             [](const Context& x) { return x.instance()->transforms_run(); })
      .def("limit",
           [](const Context& self, In x) { return self.instance()->model().limit(x.state); })
      .def("encode",
           [](const Context& self, const Integers& values, bool slots) {
             const std::span<const i64> flat(values.data(), values.size());
             const GilRelease release;
             return self.instance()->encode(flat, layout(slots));
           })
      .def("encrypt", &Context::encrypt, WithoutGil())
      .def("add", py::overload_cast<In, In, bool>(&Context::add, py::const_), WithoutGil())
      .def("add_plain", py::overload_cast<In, Plain, bool>(&Context::add, py::const_), WithoutGil())
      .def("add_scalar", py::overload_cast<In, i64>(&Context::add, py::const_), WithoutGil())
      .def("multiply", py::overload_cast<In, In>(&Context::multiply, py::const_), WithoutGil())
      .def("multiply_plain", py::overload_cast<In, Plain>(&Context::multiply, py::const_),
           WithoutGil())
      .def("multiply_scalar", py::overload_cast<In, i64>(&Context::multiply, py::const_),
           WithoutGil())
      .def("multiply_onward", &Context::multiply_onward, WithoutGil())
      .def("inner_product",
           [](const Context& self, const std::vector<py::object>& a,
              const std::vector<py::object>& b, const py::object& tick) {
             const auto left = py::cast(a).cast<std::vector<const Ciphertext*>>();
             const auto right = py::cast(b).cast<std::vector<const Ciphertext*>>();
             const GilRelease release;  // a and b keep the operands alive
             return self.inner_product(left, right, to_tick(tick));
           })
      .def("tensor", &Context::tensor, WithoutGil())
      .def("relinearize", &Context::relinearize, WithoutGil())
      .def("mod_switch", &Context::mod_switch, WithoutGil())
      .def("compact", &Context::compact, WithoutGil())
      .def("rerandomize", &Context::rerandomize, WithoutGil())
      .def("for_encryption", &Context::for_encryption)
      .def(
          "automorphisms",
          [](const Context& self, In x, const std::vector<u64>& exponents, const py::object& tick) {
            const GilRelease release;
            return self.automorphisms(x, exponents, to_tick(tick));
          })
      .def("linear_map", [](const Context& self, In x,
                            const std::vector<std::pair<u64, py::object>>& terms,
                            const py::object& tick) {
        const auto held = py::cast(terms).cast<std::vector<std::pair<u64, const Plaintext*>>>();
        const GilRelease release;  // terms keeps the plaintexts alive
        return self.linear_map(x, held, to_tick(tick));
      });
  module.def("make_context", [](const SecretKey& key, const std::vector<u64>& automorphisms,
                                const py::object& tick) {
    const GilRelease release;
    return Context(key, automorphisms, to_tick(tick));
  });
}

}  // namespace

void bind_scheme(py::module_& module) {
  bind_values(module);
  bind_secret_key(module);
  bind_context(module);
}

}  // namespace cyclotome::bindings

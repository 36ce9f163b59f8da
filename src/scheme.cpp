// Keys, plaintexts and ciphertexts.
#include "bindings.hpp"
#include "ring/cyclotomic.hpp"
#include "scheme/context.hpp"
#include "scheme/sparse_keys.hpp"

namespace cyclotome::bindings {
namespace {

Layout layout(bool slots) { return slots ? Layout::kSlots : Layout::kCoefficients; }

// Pointers into the objects, which the caller keeps alive while the GIL is released.
template <class T>
std::vector<const T*> pointers(const std::vector<py::object>& objects) {
  return py::cast(objects).cast<std::vector<const T*>>();
}

void bind_values(py::module_& module) {
  engine_class<Plaintext>(module, "Plaintext").def("copy", &Plaintext::copy);
  engine_class<Encoder>(module, "Encoder")
      .def_property_readonly("has_slots", &Encoder::has_slots)
      .def_property_readonly("slot_root", &Encoder::slot_root)
      .def("encode", [](const Encoder& self, const Integers& values, bool slots, bool blind) {
        const std::span<const i64> flat(values.data(), values.size());
        const GilRelease release;
        return self.encode(flat, layout(slots), blind);
      });
  module.def("make_encoder", [](u64 m, u64 t) { return Encoder(make_ring(m), t); }, WithoutGil());
  engine_class<Ciphertext>(module, "Ciphertext")
      .def_property_readonly("moduli", [](const Ciphertext& x) { return x.base().values(); })
      .def_property_readonly("factor", [](const Ciphertext& x) { return x.state.factor; })
      .def_property_readonly("parts", [](const Ciphertext& x) { return x.state.parts; })
      .def_property_readonly("bound", [](const Ciphertext& x) { return x.state.bound; })
      .def_property_readonly("stage", [](const Ciphertext& x) { return x.state.stage(); })
      .def_property_readonly("state", [](const Ciphertext& x) { return x.state; })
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
      .def("under", &SecretKey::under, WithoutGil())
      .def("noise", &SecretKey::noise, WithoutGil())
      .def("coefficients", [](const SecretKey& key) { return to_array(key.secret()); });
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
  using Objects = const std::vector<py::object>&;
  engine_class<Context>(module, "Context")
      .def_property_readonly("fingerprint",
                             [](const Context& x) { return x.instance()->owner()->fingerprint; })
      .def_property_readonly("is_seeded",
                             [](const Context& x) { return x.instance()->is_seeded(); })
      .def_property_readonly("transforms_run",
                             [](const Context& x) { return x.instance()->transforms_run(); })
      .def("limit",
           [](const Context& self, In x) { return self.instance()->model().limit(x.state); })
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
           [](const Context& self, Objects a, Objects b, const py::object& tick) {
             const auto left = pointers<Ciphertext>(a);
             const auto right = pointers<Ciphertext>(b);
             const GilRelease release;
             return self.inner_product(left, right, to_tick(tick));
           })
      .def("weighted_sum",
           [](const Context& self, Objects xs, const std::vector<i64>& scalars) {
             const auto terms = pointers<Ciphertext>(xs);
             const GilRelease release;
             return self.weighted_sum(terms, scalars);
           })
      .def("plain_sum",
           [](const Context& self, Objects xs, Objects plaintexts) {
             const auto terms = pointers<Ciphertext>(xs);
             const auto weights = pointers<Plaintext>(plaintexts);
             const GilRelease release;
             return self.plain_sum(terms, weights);
           })
      .def("product_in_place",
           [](const Context& self, Objects a, Objects b, bool sheds) {
             const auto left = pointers<Ciphertext>(a);
             const auto right = pointers<Ciphertext>(b);
             const GilRelease release;
             return self.product_in_place(left, right, sheds);
           })
      .def("blend",
           [](const Context& self, Objects xs, const std::vector<i64>& scalars, bool sheds) {
             const auto terms = pointers<Ciphertext>(xs);
             const GilRelease release;
             return self.blend(terms, scalars, sheds);
           })
      .def("divide", &Context::divide)
      .def("enter", &Context::enter, WithoutGil())
      .def("shed", &Context::shed, WithoutGil())
      .def("settle", &Context::settle, WithoutGil())
      .def("blind", &Context::blind)
      .def("tensor", &Context::tensor, WithoutGil())
      .def("relinearize", &Context::relinearize, WithoutGil())
      .def("mod_switch", &Context::mod_switch, WithoutGil())
      .def("compact", &Context::compact, WithoutGil())
      .def("rerandomize", &Context::rerandomize, WithoutGil())
      .def("conceal", &Context::conceal, WithoutGil())
      .def("hide_operands", &Context::hide_operands, WithoutGil())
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

void bind_sparse_keys(py::module_& module) {
  engine_class<SparseKeys>(module, "SparseKeys").def("lift", &SparseKeys::raise, WithoutGil());
  module.def(
      "make_sparse_keys", [](const SecretKey& key) { return SparseKeys(key); }, WithoutGil());
  module.def("raising_error", [](u64 m, u64 t) { return raising_error(ring_shape(m), t); });
}

}  // namespace

void bind_scheme(py::module_& module) {
  bind_values(module);
  bind_secret_key(module);
  bind_context(module);
  bind_sparse_keys(module);
}

}  // namespace cyclotome::bindings

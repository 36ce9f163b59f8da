// Parameters, keys, plaintexts and ciphertexts.
#include "bindings.hpp"
#include "scheme/context.hpp"
#include "scheme/selection.hpp"

namespace cyclotome::bindings {
namespace {

using OptionalInteger = std::optional<i64>;
using OptionalSizes = std::optional<std::vector<i64>>;

// Choices cross as their positions in the engine's enumerations.
template <class Choice>
Choice choice(unsigned position, Choice last) {
  require(position <= static_cast<unsigned>(last), "there is no such choice");
  return static_cast<Choice>(position);
}

Layout layout(bool slots) { return slots ? Layout::kSlots : Layout::kCoefficients; }

void bind_parameters(py::module_& module) {
  using py::literals::operator""_a;
  engine_class<Parameters>(module, "Parameters")
      .def_property_readonly("n", [](const Parameters& x) { return x.ring.n; })
      .def_property_readonly("m", [](const Parameters& x) { return x.ring.m; })
      .def_property_readonly("q", [](const Parameters& x) { return x.chain.q; })
      .def_property_readonly("levels", [](const Parameters& x) { return x.chain.levels; })
      .def_property_readonly("has_slots",
                             [](const Parameters& x) { return has_slots(x.ring, x.t()); })
      .def_property_readonly("drops_first", [](const Parameters& x) { return x.chain.drops_first; })
      .def_readonly("p", &Parameters::p)
      .def_readonly("digits", &Parameters::digits)
      .def_readonly("depth", &Parameters::depth);
  module.def(
      "choose_parameters",
      [](unsigned scheme, i64 t, OptionalInteger depth, OptionalInteger security, i64 additions,
         i64 spare_bits, OptionalInteger n, OptionalSizes q_bits, OptionalSizes p_bits,
         OptionalInteger digits, unsigned multiplication, unsigned encoding, unsigned noise_model,
         bool guard, bool montgomery) {
        return choose_parameters({choice(scheme, Scheme::kBgv), t, depth, security, additions,
                                  spare_bits, n, std::move(q_bits), std::move(p_bits), digits,
                                  choice(multiplication, Multiplication::kBehz),
                                  choice(encoding, Encoding::kFloor),
                                  choice(noise_model, Model::kExpansion), guard, montgomery});
      },
      py::kw_only(), "scheme"_a, "t"_a, "depth"_a, "security"_a, "additions"_a, "spare_bits"_a,
      "n"_a, "q_bits"_a, "p_bits"_a, "digits"_a, "multiplication"_a, "encoding"_a, "noise_model"_a,
      "guard"_a, "montgomery"_a);
  module.def("batching_prime", batching_prime);
  module.attr("MOST_PRIMES") = kMostPrimes;
  module.attr("SLOT_GENERATOR") = kSlotGenerator;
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
               const py::gil_scoped_release release;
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
                             [](const Context& x) { return x.instance().fingerprint(); })
      .def("limit",
           [](const Context& self, In x) { return self.instance().model().limit(x.state); })
      .def("encode",
           [](const Context& self, const Integers& values, bool slots) {
             const std::span<const i64> flat(values.data(), values.size());
             const py::gil_scoped_release release;
             return self.instance().encode(flat, layout(slots));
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
              const std::vector<py::object>& b) {
             const auto left = py::cast(a).cast<std::vector<const Ciphertext*>>();
             const auto right = py::cast(b).cast<std::vector<const Ciphertext*>>();
             const py::gil_scoped_release release;  // a and b keep the operands alive
             return self.inner_product(left, right);
           })
      .def("tensor", &Context::tensor, WithoutGil())
      .def("relinearize", &Context::relinearize, WithoutGil())
      .def("mod_switch", &Context::mod_switch, WithoutGil())
      .def("automorphism", &Context::automorphism, WithoutGil());
  module.def(
      "make_context",
      [](const SecretKey& key, const std::vector<u64>& automorphisms) {
        return Context(key, automorphisms);
      },
      WithoutGil());
}

}  // namespace

void bind_scheme(py::module_& module) {
  bind_parameters(module);
  bind_values(module);
  bind_secret_key(module);
  bind_context(module);
}

}  // namespace cyclotome::bindings

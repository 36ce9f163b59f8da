// The way into CKKS and out of it: plaintexts, their encoder, and the secret key.
#include <pybind11/complex.h>

#include "ckks/encoding/encoder.hpp"
#include "ckks/secret_key.hpp"
#include "scheme/key_generation.hpp"
#include "support/bindings.hpp"

namespace cyclotome::bindings {
namespace {

template <class Value>
auto encode_period(const ckks::Encoder& self, const py::array& values, double magnitude) {
  require(values.ndim() == 1, "the slots are a vector");
  const py::array_t<Value, py::array::c_style> converted(values);
  const std::span<const Value> flat(converted.data(), converted.size());
  return without_gil([&] { return self.encode(flat, magnitude); });
}

py::array to_slots(const Row& parts, bool is_real) {
  py::array reals = copy_to_array(parts.reals());
  return is_real ? reals : reals.view("complex128");
}

void bind_ckks_encoder(py::module_& module) {
  using ckks::Encoder;
  using ckks::Plaintext;
  engine_class<Plaintext>(module, "CkksPlaintext")
      .def_property_readonly("period", &Plaintext::period)
      .def_property_readonly("magnitude", &Plaintext::magnitude)
      .def_property_readonly("is_real", &Plaintext::is_real)
      .def_property_readonly("rows_held", &Plaintext::rows_held)
      .def("as_constant", &Plaintext::as_constant);
  engine_class<Encoder>(module, "CkksEncoder")
      .def("encode", [](const Encoder& self, const py::array& values, double magnitude) {
        return values.dtype().kind() == 'c'
                   ? encode_period<std::complex<double>>(self, values, magnitude)
                   : encode_period<double>(self, values, magnitude);
      });
  module.def("make_ckks_encoder", [](size_t n) { return Encoder(n); });
}

void bind_ckks_secret_key(py::module_& module) {
  using ckks::Ciphertext;
  using ckks::SecretKey;
  engine_class<SecretKey>(module, "CkksSecretKey")
      .def("with_parameters", &with_parameters<SecretKey, ckks::Parameters>, WithoutGil())
      .def("encrypt", &SecretKey::encrypt, WithoutGil())
      .def("decrypt",
           [](const SecretKey& key, const Ciphertext& x) {
             return to_slots(without_gil([&] { return key.decrypt(x); }), x.state.is_real);
           })
      .def("raw_slots",
           [](const SecretKey& key, const Ciphertext& x) {
             return to_slots(without_gil([&] { return key.raw_slots(x); }), false);
           })
      .def("coefficients", [](const SecretKey& key) { return to_array(key.secret()); });
  module.def("make_ckks_secret_key",
             [](const ckks::Parameters& parameters, std::optional<Seed> seed) {
               return without_gil([&] { return SecretKey(parameters, seed); });
             });
  module.def("make_ckks_context", [](const SecretKey& key, const SeededExponents& ks,
                                     const py::object& tick) {
    return without_gil([&] { return key.make_context(read_exponents(ks), to_tick(tick)); });
  });
}

}  // namespace

void bind_ckks_codec(py::module_& module) {
  bind_ckks_encoder(module);
  bind_ckks_secret_key(module);
}

}  // namespace cyclotome::bindings

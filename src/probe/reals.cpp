// The complex FFT, and the encoding and decoding of CKKS, apart from any key.
#include <pybind11/complex.h>

#include "ckks/encoding/decoder.hpp"
#include "ckks/encoding/encoder.hpp"
#include "ckks/encoding/scalar.hpp"
#include "probe/probe.hpp"
#include "random/prf.hpp"
#include "ring/reals/complex_fft.hpp"

namespace cyclotome::bindings {
namespace {

using Wide = std::pair<double, double>;

DoubleDouble read_wide(Wide x) { return DoubleDouble::sum(x.first, x.second); }

template <class Number>
py::tuple run_fft(std::vector<Wide> reals, bool inverse) {
  require(reals.size() % 2 == 0, "complex numbers have two parts");
  const ComplexFft& fft = ComplexFft::of_size(reals.size() / 2);
  RealRow<Number> row(reals.size());
  for (size_t i = 0; i < reals.size(); ++i) row.set(i, read_wide(reals[i]));
  inverse ? fft.inverse(row) : fft.forward(row);
  for (size_t i = 0; i < reals.size(); ++i) {
    const DoubleDouble x = row[i];
    reals[i] = {x.high, x.low};
  }
  return py::make_tuple(reals, fft.slot_positions(), ComplexFft::kLayerError<Number>);
}

py::tuple complex_fft(const std::vector<Wide>& reals, bool wide, bool inverse) {
  return wide ? run_fft<DoubleDouble>(reals, inverse) : run_fft<double>(reals, inverse);
}

py::tuple scale_scalar(double value, Wide scale, u64 q) {
  const ckks::ScaledInteger integer(value, read_wide(scale));
  return py::make_tuple(integer.modulo(Modulus(q)), integer.error(),
                        ckks::scalar_error(std::abs(value), scale.first));
}

py::tuple encode_slots(In base, const std::vector<std::complex<double>>& slots, double magnitude,
                       Wide scale) {
  const auto plaintext = ckks::Encoder(base.n()).encode(slots, magnitude);
  return py::make_tuple(to_matrix(plaintext->message(read_wide(scale)), base),
                        to_matrix(lazy({plaintext->poly(read_wide(scale), base)}), base),
                        plaintext->error(scale.first));
}

py::tuple decode_slots(In base, Matrix phase, Wide scale, double magnitude, double error,
                       size_t flood_bits, bool is_real, const Seed& seed) {
  const ckks::DecryptionBounds bounds(base.n(), magnitude, error, error, flood_bits);
  Stream noise(seed, 0);
  const MixedRadix digits(lazy({from_matrix(base, phase, Form::kCoefficients)}), base);
  const Row slots = ckks::decode(digits, read_wide(scale), bounds, is_real, noise);
  return py::make_tuple(copy_to_array(slots.reals()), bounds.deviation, bounds.error_bound);
}

Seed prf(const std::vector<u64>& secret, const std::vector<u64>& words, In base, Matrix rows) {
  const Poly poly = from_matrix(base, rows, Form::kCoefficients);
  std::vector<SharedRow> given;
  for (size_t i = 0; i < base.size(); ++i) given.push_back(poly.row(base[i]));
  return Prf(secret, base.n()).stream(words, given).seed();
}

}  // namespace

void probe_reals(py::module_& module) {
  using py::literals::operator""_a;
  module.def("complex_fft", complex_fft, "reals"_a, "wide"_a, "inverse"_a);
  module.def("scale_scalar", scale_scalar, "value"_a, "scale"_a, "q"_a);
  module.def("encode_slots", encode_slots, "base"_a, "slots"_a, "magnitude"_a, "scale"_a);
  module.def("decode_slots", decode_slots, "base"_a, "phase"_a, "scale"_a, "magnitude"_a, "error"_a,
             "flood_bits"_a, "is_real"_a, "seed"_a);
  module.def("prf", prf, "secret"_a, "words"_a, "base"_a, "rows"_a);
}

}  // namespace cyclotome::bindings

#include "ckks/encoding/encoder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/errors.hpp"

namespace cyclotome::ckks {
namespace {

// A caller's own |z| may be rounded differently. The bounds have room for that.
bool lies_within(std::complex<double> value, double magnitude) {
  if (magnitude == 0) return value == 0.0;
  return std::norm(value / magnitude) <= 1 + 0x1p-48;
}
bool lies_within(double value, double magnitude) { return std::abs(value) <= magnitude; }

template <class Value>
void check_slots(std::span<const Value> values, double magnitude, size_t n) {
  if (!std::has_single_bit(values.size()) || values.size() > n / 2) {
    throw EncodingError(text(values.size(), " values are not one period of the slots, which is a ",
                             "power of two up to ", n / 2, ". Pad them with zeros."));
  }
  const auto in_full = [](auto value) {
    return text(std::defaultfloat, std::setprecision(17), value);
  };
  if (!(magnitude >= 0) || std::isinf(magnitude)) {
    throw EncodingError(
        text("The magnitude is ", in_full(magnitude), ", but it must be finite and not negative."));
  }
  const auto outside =
      std::ranges::find_if(values, [=](Value value) { return !lies_within(value, magnitude); });
  if (outside != values.end()) {
    throw EncodingError(text("Slot ", outside - values.begin(), " is ", in_full(*outside),
                             ", which is not within the magnitude ", in_full(magnitude),
                             ". Every value must be finite, and the magnitude must cover it."));
  }
}

template <class Value, class Part>
SharedRow row_of(std::span<const Value> values, Part part) {
  Row row(values.size());
  std::ranges::transform(values, row.reals().begin(), part);
  return share(std::move(row));
}

}  // namespace

Encoder::Encoder(size_t n) : n_(n) {
  if (!std::has_single_bit(n) || n < kMinDegree || n > kMaxDegree) {
    throw ParameterError(text("n=", n, " has no complex slots. Use a power of two from ",
                              kMinDegree, " to ", kMaxDegree, "."));
  }
}

std::unique_ptr<Plaintext> Encoder::encode(std::span<const double> values, double magnitude) const {
  check_slots(values, magnitude, n_);
  return std::make_unique<Plaintext>(n_, row_of(values, std::identity()), nullptr, magnitude);
}

std::unique_ptr<Plaintext> Encoder::encode(std::span<const std::complex<double>> values,
                                           double magnitude) const {
  check_slots(values, magnitude, n_);
  return std::make_unique<Plaintext>(n_, row_of(values, [](auto z) { return z.real(); }),
                                     row_of(values, [](auto z) { return z.imag(); }), magnitude);
}

}  // namespace cyclotome::ckks

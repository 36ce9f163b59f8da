#include "ckks/encoding/decoder.hpp"

#include <bit>
#include <numbers>

#include "arith/nearest_rounding.hpp"
#include "ring/reals/complex_fft.hpp"

namespace cyclotome::ckks {
namespace {

// A unit for the slots, as fraction * 2^exponent, so that products with it cannot overflow.
struct Unit {
  explicit Unit(double size) : exponent(std::ilogb(size)), fraction(std::ldexp(size, -exponent)) {}

  int exponent;
  double fraction;
};

// The slots in this unit, in the FFT's order.
template <class Number>
RealRow<Number> evaluate(const MixedRadix& phase, DoubleDouble scale, Unit unit) {
  RealRow<Number> values = phase.times<Number>(1 / (scale * unit.fraction), -unit.exponent);
  ComplexFft::of_size(values.size() / 2).forward(values);
  return values;
}

// The values times the unit, in the order of the slots, with one or two parts for each.
template <class Number>
Row to_slots(const RealRow<Number>& values, Unit unit, size_t parts) {
  const size_t size = values.size() / 2;
  const u32* positions = ComplexFft::of_size(size).slot_positions().data();
  const double power = std::ldexp(1.0, unit.exponent);
  Row slots(parts * size, Secrecy::kSecret);
  for (size_t part = 0; part < parts; ++part) {
    for (size_t j = 0; j < size; ++j) {
      const DoubleDouble value = values[(part * size) + positions[j]] * unit.fraction;
      slots.reals()[(j * parts) + part] = value.high * power;
    }
  }
  return slots;
}

// Uniform in [-1/2, 1/2), from a uniform word.
double centred_fraction(u64 word) {
  return std::bit_cast<double>((word >> 12) | std::bit_cast<u64>(1.0)) - 1.5;
}

// The integer nearest to x + dither, plus a small integer. The way in which the sum is held depends
// on its value alone.
double round_and_add(double x, double dither, double addend) {
  const double whole = nearest_integer(x);
  return whole + (nearest_integer(x - whole + dither) + addend);
}
DoubleDouble round_and_add(DoubleDouble x, double dither, double addend) {
  const double whole = nearest_integer(x.high);
  return DoubleDouble::sum(whole, round_and_add(x.high - whole + x.low, dither, addend));
}

// Adds noise to the first `count` values, whose unit is the noise's step.
template <class Number>
void add_noise(RealRow<Number>& values, size_t count, Stream& stream) {
  const Row gaussian = sample_gaussian(stream, count);
  Row uniform(2 * count, Secrecy::kSecret);
  stream.fill(uniform.words());
  for (size_t i = 0; i < count; ++i) {
    const auto steps = static_cast<double>(static_cast<int>(gaussian.integers()[i]));
    values.set(i, round_and_add(values[i], centred_fraction(uniform[i]), steps) +
                      centred_fraction(uniform[count + i]));
  }
}

template <class Number>
Row decode_in(const MixedRadix& phase, DoubleDouble scale, Unit step, size_t parts, Stream& noise) {
  RealRow<Number> values = evaluate<Number>(phase, scale, step);
  add_noise(values, parts * values.size() / 2, noise);
  return to_slots(values, step, parts);
}

}  // namespace

Row decode(const MixedRadix& phase, DoubleDouble scale, const DecryptionBounds& bounds,
           bool is_real, Stream& noise) {
  const RoundingToNearest rounding;
  const Unit step(bounds.deviation / kErrorDeviation / (is_real ? 1 : std::numbers::sqrt2));
  const size_t parts = is_real ? 1 : 2;
  return bounds.precision == Precision::kDouble
             ? decode_in<double>(phase, scale, step, parts, noise)
             : decode_in<DoubleDouble>(phase, scale, step, parts, noise);
}

Row decode_raw(const MixedRadix& phase, DoubleDouble scale) {
  const RoundingToNearest rounding;
  const Unit unit(1);
  return to_slots(evaluate<DoubleDouble>(phase, scale, unit), unit, 2);
}

}  // namespace cyclotome::ckks

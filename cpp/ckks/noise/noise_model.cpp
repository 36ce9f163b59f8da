#include "ckks/noise/noise_model.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ckks/encoding/scalar.hpp"

namespace cyclotome::ckks {
namespace {

// A plain factor may have been rounded to a double, as the reciprocal of a divisor has.
constexpr double kFactorError = 0x1p-52;

State capped(State x) {
  x.magnitude = std::fmin(x.magnitude, kMaxBound);
  x.error = std::fmin(x.error, kMaxBound);
  return x;
}

// A change of stage takes the scale that the double-doubles give for the exact one.
State moved(State x, size_t stage) {
  if (stage != x.stage) x.error += kScaleError * (x.magnitude + x.error);
  x.stage = stage;
  return capped(x);
}

// The error in one part of a scalar.
double part_error(double value, DoubleDouble scale) {
  const double size = std::abs(value);
  const bool is_exact = size == 0 || (is_whole(size) && is_whole(scale.high) && scale.low == 0);
  return is_exact ? 0 : scalar_error(size, scale.high);
}

double factor_error(double value) {
  const double size = std::abs(value);
  return is_whole(size) && size < 0x1p53 ? 0 : kFactorError * size;
}

// The least number from this one on that has at most so many significant bits.
double round_up_to_bits(double value, int bits) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::ceil(std::ldexp(fraction, bits)), exponent - bits);
}

double next_power_of_two(double value) { return round_up_to_bits(value, 1); }

// The next power of two, if `allows` accepts that. Otherwise 31/32 of the largest value that it
// accepts, which is found by steps that do not depend on the given one. A value above that leaves
// half that gap, or a quarter, and so on, so that a loaded value can still be computed on and
// stored again.
template <class Predicate>
double round_up(double value, const Predicate& allows) {
  double high = next_power_of_two(value);
  if (allows(high) || !allows(value)) return high;
  double low = high / 2;
  for (int bit = 0; bit < 52; ++bit) {
    const double middle = (low + high) / 2;
    (allows(middle) ? low : high) = middle;
  }
  for (int gap_bits = 5; gap_bits < 52; ++gap_bits) {
    if (const double rounded = low - std::ldexp(low, -gap_bits); rounded >= value) return rounded;
  }
  return value;
}

}  // namespace

void check_fits(const Plaintext& plaintext, const Parameters& parameters) {
  if (plaintext.n() == parameters.ring.n) return;
  throw KeyMismatchError(text("This plaintext was encoded for n=", plaintext.n(),
                              ", but the ciphertext has n=", parameters.ring.n,
                              ". Encode it with the ciphertext's context."));
}

NoiseModel::NoiseModel(Parameters parameters)
    : parameters_(std::move(parameters)),
      norm_(make_norm(NormKind::kCanonical, parameters_.ring, parameters_.options.sharing.parties)),
      flood_bounds_(parameters_.options, parameters_.ring),
      rounding_(weighted(norm_->rounding(2))) {
  for (const Level& each : parameters_.levels) {
    const double log_q = log2_product(members(parameters_.chain.q, each.primes));
    stages_.push_back({each.scale, log_q, {}});
    stages_.push_back({each.scale * each.plain_scale, log_q, {}});
  }
  stages_.pop_back();
  const GadgetDigits digits(parameters_.chain.q, parameters_.keys[0]);
  for (size_t stage = 0; stage < stages_.size(); ++stage) {
    stages_[stage].key_switch = plan_key_switch(stage, digits);
  }
}

// It leaves out the last special primes while the key's errors stay small beside the rounding of
// the rescaled result. That suits short digits, and products, whose rescaling divides those errors.
NoiseModel::KeySwitch NoiseModel::plan_key_switch(size_t stage, const GadgetDigits& digits) const {
  constexpr double kNegligible = 1.0 / 16;
  const double log_errors = norm_->digit_errors(digits.log_digits(level(stage).primes));
  const auto errors = [&](size_t count) {
    return weighted(log_errors - log2_product(std::span(parameters_.p()).first(count)));
  };
  const double allowed = kNegligible * rounding(stage + (stage % 2));
  size_t count = parameters_.p().size();
  while (count > 1 && over_scale(errors(count - 1), stage) <= allowed) --count;
  return {count, errors(count)};
}

bool NoiseModel::is_possible(const State& x) const {
  const auto is_bound = [](double value) { return value >= 0 && value <= kMaxBound; };
  return x.stage < stage_count() && (x.parts == 2 || (x.parts == 3 && !x.is_rescaled())) &&
         is_bound(x.magnitude) && is_bound(x.error) &&
         (!x.has_floods || parameters_.options.sharing.is_joint());
}

DecryptionBounds NoiseModel::decryption(const State& x) const {
  return {parameters_.ring.n, x.magnitude, x.error + floods_to_come(x),
          rounding(x.stage) / flood_bounds_.noise_weight,
          static_cast<size_t>(parameters_.options.flood_bits)};
}

State NoiseModel::completed(State x) const {
  x.error_bound = decryption(x).error_bound;
  return x;
}

// The floods' part of the bound does not grow.
double NoiseModel::budget(const State& x) const {
  const double tolerance = parameters_.options.tolerance;
  const double fixed = tolerance * floods_to_come(x) / flood_bounds_.max_error;
  return std::log2((tolerance - fixed) / std::max(x.error_bound - fixed, 0.0));
}

// A coefficient is a mean of the slots times roots of unity, so it is within their bound. The
// margin is for rounding in doubles.
double NoiseModel::room(const State& x) const {
  const double largest = std::max(scale(x.stage).high * reach(x), 1.0);
  return stages_[x.stage].log_q - 1 - std::log2(largest) - 0x1p-20;
}

State NoiseModel::message(double magnitude, bool is_real) const {
  const double error = encoding_error(magnitude, parameters_.ring.n / 2, scale(0).high);
  return capped({0, 2, is_real, magnitude, error});
}

State NoiseModel::fresh_public(double magnitude, bool is_real) const {
  return rerandomize(message(magnitude, is_real), 0);
}

State NoiseModel::fresh_secret(double magnitude, bool is_real) const {
  State x = message(magnitude, is_real);
  x.error += over_scale(weighted(norm_->error()), x.stage);
  return x;
}

PlainBounds NoiseModel::encoded(Scalar scalar, DoubleDouble scale) {
  return {std::abs(scalar), part_error(scalar.real(), scale) + part_error(scalar.imag(), scale),
          scalar.imag() == 0};
}

PlainBounds NoiseModel::encoded(const Plaintext& plaintext, DoubleDouble scale) const {
  check_fits(plaintext, parameters_);
  return {plaintext.magnitude(), plaintext.error(scale.high), plaintext.is_real()};
}

PlainBounds NoiseModel::factor(Scalar scalar, DoubleDouble scale) {
  PlainBounds bounds = encoded(scalar, scale);
  bounds.error += factor_error(scalar.real()) + factor_error(scalar.imag());
  return bounds;
}

PlainBounds NoiseModel::factor(const Plaintext& plaintext, DoubleDouble scale) const {
  PlainBounds bounds = encoded(plaintext, scale);
  bounds.error += kFactorError * bounds.magnitude;
  return bounds;
}

State NoiseModel::add(State a, const State& b) {
  a.parts = std::max(a.parts, b.parts);
  return add_plain(a, {b.magnitude, b.error, b.is_real});
}

State NoiseModel::add_plain(State x, const PlainBounds& addend) {
  x.is_real = x.is_real && addend.is_real;
  x.magnitude += addend.magnitude;
  x.error += addend.error;
  return capped(x);
}

// (z + e) * (c + d) - z * c = c * e + d * (z + e)
State NoiseModel::multiply_plain(State x, const PlainBounds& factor, size_t stage) {
  x.is_real = x.is_real && factor.is_real;
  x.error = (factor.magnitude * x.error) + (factor.error * (x.magnitude + x.error));
  x.magnitude *= factor.magnitude;
  return moved(capped(x), stage);
}

State NoiseModel::tensor(const State& a, const State& b) {
  State product = multiply_plain(a, {b.magnitude, b.error, b.is_real}, a.stage + 1);
  product.parts = 3;
  return product;
}

State NoiseModel::add_key_errors(State x) const {
  x.error += over_scale(key_switch(x.stage).errors, x.stage);
  return capped(x);
}

State NoiseModel::round_to(State x, size_t stage) const {
  x = moved(x.parts == 3 ? add_key_errors(x) : x, stage);
  x.parts = 2;
  x.error += rounding(stage);
  return x;
}

// Noise wider than the modulus would hide nothing more.
size_t NoiseModel::flood_width(const State& x, size_t flood_bits) const {
  if (flood_bits == 0) return 0;
  const double noise = std::max(x.error * scale(x.stage).high, 1.0);
  const double width = std::log2(noise) + static_cast<double>(flood_bits) + 1;
  return static_cast<size_t>(std::ceil(std::min(width, stages_[x.stage].log_q)));
}

// The encryption of zero is scaled down by the first special prime.
State NoiseModel::rerandomize(State x, size_t flood_width) const {
  const double errors = weighted(norm_->public_errors() - log2_of(parameters_.p()[0]));
  x.error += over_scale(errors + rounding_, x.stage);
  if (flood_width > 0) {
    x.error += over_scale(std::exp2(norm_->message() + static_cast<double>(flood_width)), x.stage);
  }
  return capped(x);
}

// Neither bound may show the exact error. So the magnitude leaves room for the rounded one, and
// where the tolerance limits it too, through float64's precision, it takes the fewest bits that do.
State NoiseModel::coarsen(State x) const {
  const State exact = x;
  x.error = next_power_of_two(exact.error);
  const double roomiest = round_up(exact.magnitude, [&](double magnitude) {
    State larger = x;
    larger.magnitude = magnitude;
    return room(larger) > 0;
  });
  x.error = exact.error;
  x.magnitude = roomiest;
  for (int bits = 2; !is_safe(x) && is_safe(exact); ++bits) {
    x.magnitude = std::min(roomiest, round_up_to_bits(exact.magnitude, bits));
  }
  x.error = round_up(x.error, [&](double error) {
    State larger = x;
    larger.error = error;
    return is_safe(larger);
  });
  return x;
}

}  // namespace cyclotome::ckks

#include "scheme/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace cyclotome {
namespace {

double log_of(u64 value) { return std::log2(static_cast<double>(value)); }

}  // namespace

Bounds::Bounds(const RingShape& ring, const Options& options)
    : options_(options),
      norm_(options.model == Model::kCanonical ? canonical_norm(ring) : expansion_norm(ring)),
      rotation_switches_(ring.longest_route) {}

double Bounds::fresh_secret(double log_weight) const {
  return log_sum(norm_->error(), norm_->message() + log_weight);
}

double Bounds::fresh_public(double log_weight, double log_p) const {
  const double errors = options_.encoding == Encoding::kFloor || log_p == 0
                            ? norm_->public_errors()
                            : log_sum(norm_->public_errors() - log_p, rounding());
  return log_sum(errors, norm_->message() + log_weight);
}

double Bounds::worst_fresh(double log_p) const {
  const double log_weight = options_.encoding == Encoding::kFloor ? log_of(options_.t) : 0;
  return std::max(fresh_secret(log_weight), fresh_public(log_weight, log_p));
}

double Bounds::key_errors(std::span<const double> log_digits, double log_p) const {
  return norm_->digit_errors(log_digits) - log_p;
}

double Bounds::key_switch(std::span<const double> log_digits, double log_p) const {
  const double errors = key_errors(log_digits, log_p);
  return log_p == 0 ? errors : log_sum(errors, rounding());
}

double Bounds::correction() const { return log_of(options_.t / 2); }

// Each operand's noise grows with the other's c(s)/Q, which is distributed as a rounding if the
// parts are centred. KPZ's products round one operand on its way to the auxiliary modulus. BEHZ's
// centres the parts only nearly, or not at all, and its floor is off by an overflow.
double Bounds::bfv_tensor(double a, double b, u64 t, size_t primes) const {
  double operands = log_sum(a, b);
  double phase = rounding();
  double scaling = rounding(3);
  if (options_.switches_operand()) operands = log_sum(operands, rounding() + kAuxiliarySlack);
  if (options_.multiplication == Multiplication::kBehz) {
    phase = options_.montgomery ? phase + kAuxiliarySlack : norm_->overflow(2, primes);
    scaling = norm_->overflow(3, primes);
  }
  return log_sum(norm_->bfv_growth(log_of(t), phase) + operands, scaling);
}

double Bounds::bgv_tensor(double a, double b, u64 t) const {
  return norm_->bgv_tensor(log_of(t), a, b);
}

// Q / 2t, less a margin for the doubles here and for the corrections in decryption.
double Bounds::limit(double log_q, u64 t) { return log_q - 1 - log_of(t) - 0x1p-20; }

}  // namespace cyclotome

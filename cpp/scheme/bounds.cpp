#include "scheme/bounds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace cyclotome {
namespace {

// Each tail bound fails this rarely, and an operation relies on at most eight: 2^-40 together.
constexpr double kFailure = 0x1p-43;

// Solves n * x * K1(2x) = kFailure from above, by K1(z) <= sqrt(pi / 2z) * e^-z * (1 + 3 / 8z).
double product_tail(double n) {
  double x = 64;
  for (int i = 0; i < 8; ++i) {
    x = std::log(n * std::sqrt(std::numbers::pi * x / 4) * (1 + (3 / (16 * x))) / kFailure) / 2;
  }
  return x;
}

double log_of(u64 value) { return std::log2(static_cast<double>(value)); }

}  // namespace

double log_sum(double a, double b) {
  return std::max(a, b) + std::log2(1 + std::exp2(-std::abs(a - b)));
}

Bounds::Bounds(const RingShape& ring)
    : error_(ring.error_deviation),
      secret_(std::sqrt(2 * static_cast<double>(ring.n) / 3)),
      uniform_(std::sqrt(static_cast<double>(ring.n) / 12)),
      tail_(std::sqrt(std::log(static_cast<double>(ring.n) / 2 / kFailure))),
      product_tail_(product_tail(static_cast<double>(ring.n))),
      message_(std::log2(ring.largest_norm / 2)),
      // A signed-digit form of the step, and one switch to swap the rows.
      rotation_switches_((std::countr_zero(ring.n) / 2) + 1) {}

// r0 + r1 * s, and (r2 * s) * s.
double Bounds::rounding(size_t parts) const {
  const double two_parts = product_tail_ * uniform_ * std::sqrt(1 + (secret_ * secret_));
  return std::log2(parts == 2 ? two_parts : two_parts * (1 + (tail_ * secret_)));
}

double Bounds::fresh_secret() const { return log_sum(std::log2(tail_ * error_), message_); }

// (e0 + e1 * s + e * u) / p, the rounding, and the message.
double Bounds::fresh_public(double log_p) const {
  const double errors = product_tail_ * error_ * std::sqrt(1 + (2 * secret_ * secret_));
  return log_sum(log_sum(std::log2(errors) - log_p, rounding()), message_);
}

// The sum of digit * e / P, whose variances add, and the rounding.
double Bounds::key_switch(std::span<const double> log_digits, double log_p) const {
  double log_squares = 2 * log_digits.front();
  for (const double digit : log_digits.subspan(1)) log_squares = log_sum(log_squares, 2 * digit);
  const double errors = std::log2(product_tail_ * uniform_ * error_) + (log_squares / 2) - log_p;
  return log_sum(errors, rounding());
}

// t * (v * c'(s)/Q + v' * c(s)/Q) - t * v * v'/Q, and the rounding of three parts. c(s)/Q is
// distributed as a rounding is, t * v/Q is below 1/2, and one operand is rounded on its way to the
// auxiliary modulus.
double Bounds::bfv_tensor(double a, double b, u64 t) const {
  const double operands = log_sum(log_sum(a, b), rounding() + kAuxiliarySlack);
  return log_sum(log_sum(log_of(t) + rounding(), -1) + operands, rounding(3));
}

double Bounds::bgv_tensor(double a, double b, u64 t) { return log_of(t) + a + b; }

// Q / 2t, less a margin for the doubles here and in decryption.
double Bounds::limit(double log_q, u64 t) { return log_q - 1 - log_of(t) - 0x1p-20; }

}  // namespace cyclotome

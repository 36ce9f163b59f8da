#include "exact/parameters/bounds.hpp"

#include <algorithm>

namespace cyclotome::exact {

// The formulas for products, which differ between the norms.
struct ProductGrowth {
  virtual ~ProductGrowth() = default;
  // What a BFV product adds to an operand's bound, if `phase` bounds the other's c(s)/Q.
  virtual double bfv(double log_t, double phase) const = 0;
  virtual double bgv(double log_t, double a, double b) const = 0;
  virtual double drop_margin() const = 0;
};

namespace {

struct CanonicalGrowth final : ProductGrowth {
  explicit CanonicalGrowth(const Norm& norm) : unit(norm.one()) {}
  // t * (v * c'(s)/Q + v' * c(s)/Q) - t * v * v'/Q, where t * v/Q is below 1/2.
  double bfv(double log_t, double phase) const override {
    return log_sum(log_t + phase - unit, -1);
  }
  double bgv(double log_t, double a, double b) const override { return log_t + a + b - unit; }
  double drop_margin() const override { return 0; }

  double unit;
};

// KPZ, section 3.1 and Appendix B.1.3.
struct ExpansionGrowth final : ProductGrowth {
  explicit ExpansionGrowth(const RingShape& ring) : delta(expansion_factor(ring)) {}
  // Half of their C1 = delta * t * (5 + delta), for each operand.
  double bfv(double log_t, double phase) const override {
    return std::log2(delta) + log_t + log_sum(phase, 1);
  }
  // delta * t/2 * (2 * a * b + a + b + 1)
  double bgv(double log_t, double a, double b) const override {
    return std::log2(delta / 2) + log_t + log_sum(log_sum(1 + a + b, a), log_sum(b, 0));
  }
  // The true noise is far below this norm's bound, and a drop must not raise it (KPZ, Appendix D).
  double drop_margin() const override { return 30; }

  double delta;
};

}  // namespace

// The switch to the shares' modulus may add a bit to the noise, a flood's width is rounded up to
// whole bits, and the floods take half of the limit.
double flood_room(const RingShape& ring, i64 parties) {
  return parties == 1 ? 0 : kShareFloodBits + 3 + sum_of_floods(ring, parties);
}

Bounds::Bounds(const RingShape& ring, const Options& options)
    : t_(options.t),
      bfv_(options.bfv),
      flood_room_(flood_room(ring, options.sharing.parties)),
      norm_(make_norm(options.noise.norm, ring, options.sharing.parties)) {
  if (options.noise.norm == NormKind::kCanonical) {
    growth_ = std::make_shared<CanonicalGrowth>(*norm_);
  } else {
    growth_ = std::make_shared<ExpansionGrowth>(ring);
  }
}

double Bounds::fresh_secret(double log_weight) const {
  return log_sum(norm_->error(), norm_->message() + log_weight);
}

double Bounds::fresh_public(double log_weight, double log_p) const {
  const double errors = bfv_.encoding == Encoding::kFloor || log_p == 0
                            ? norm_->public_errors()
                            : log_sum(norm_->public_errors() - log_p, rounding());
  return log_sum(errors, norm_->message() + log_weight);
}

double Bounds::worst_fresh(double log_p) const {
  const double log_weight = bfv_.encoding == Encoding::kFloor ? log2_of(t_) : 0;
  return std::max(fresh_secret(log_weight), fresh_public(log_weight, log_p));
}

// Each operand's noise is multiplied by t times the other's c(s)/Q, which is distributed as a
// rounding error r0 + r1 * s if the parts are centred. KPZ's products add a rounding to the operand
// that they switch to the auxiliary modulus. BEHZ's parts are only nearly centred, or not at all
// without the Montgomery reduction, and its final floor has the error of a fast base conversion.
double Bounds::bfv_tensor(double a, double b, u64 t, size_t primes) const {
  double operands = log_sum(a, b);
  double phase = rounding();
  double scaling = rounding(3);
  if (bfv_.switches_operand()) operands = log_sum(operands, rounding() + kAuxiliarySlack);
  if (bfv_.multiplication == Multiplication::kBehz) {
    phase = bfv_.montgomery ? phase + kAuxiliarySlack : norm_->overflow(2, primes);
    scaling = norm_->overflow(3, primes);
  }
  return log_sum(growth_->bfv(log2_of(t), phase) + operands, scaling);
}

double Bounds::bgv_tensor(double a, double b, u64 t) const {
  return growth_->bgv(log2_of(t), a, b);
}

double Bounds::drop_margin() const { return growth_->drop_margin(); }

}  // namespace cyclotome::exact

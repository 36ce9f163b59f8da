#pragma once

#include <memory>

#include "arith/double_double.hpp"
#include "ckks/encoding/precision.hpp"
#include "ring/limbs.hpp"
#include "ring/row_cache.hpp"

namespace cyclotome::ckks {

// One period of the slots, with a public bound on their absolute values. An operation uses it as
// the polynomial whose values are the slots times a scale, with its coefficients rounded. That is
// made at its first use, and its rows are cached for the most recent scales. It is safe to share
// between threads.
class Plaintext {
 public:
  // The rows hold doubles (see Row::reals), and `imaginary` is null if the slots are real. The
  // Encoder checks them.
  Plaintext(size_t n, SharedRow real, SharedRow imaginary, double magnitude)
      : n_(n), real_(std::move(real)), imaginary_(std::move(imaginary)), magnitude_(magnitude) {}

  size_t n() const { return n_; }
  size_t period() const { return real_->size(); }
  double magnitude() const { return magnitude_; }
  bool is_real() const { return !imaginary_; }
  // A bound on how far the polynomial's values over the scale lie from the slots.
  double error(double scale) const { return encoding_error(magnitude_, period(), scale); }

  // A copy that shares the slots. Constants that are too many do without the cache.
  std::unique_ptr<Plaintext> as_constant(bool caches) const;
  // The memory of the slots and the cached rows, in rows of n words.
  size_t rows_held() const;

  // The polynomial as one lazy part in coefficient form, for an encryption: in constant time, and
  // not cached.
  LazyParts message(DoubleDouble scale) const;
  // Its evaluations. A multiplier has short rows if the period is short (see short_row.hpp).
  Poly poly(DoubleDouble scale, const Base& base) const;
  RowAt multiplier(DoubleDouble scale, const Base& base) const;

 private:
  static constexpr size_t kMaxCachedRows = 128;

  // The rounded coefficients, as those of a polynomial of degree `length` in a power of X.
  Limbs encode(DoubleDouble scale, size_t length) const;
  template <class Number>
  Limbs encode_in(DoubleDouble scale, size_t length) const;

  size_t n_;
  SharedRow real_;
  SharedRow imaginary_;
  double magnitude_;
  bool caches_ = true;
  mutable RowCache<DoubleDouble, kMaxCachedRows> rows_;
};

}  // namespace cyclotome::ckks

// Sums of products. Each factor is cut into halves of 30 bits, so that a word holds the partial
// products of a run of terms with no carry. A sum is reduced once for each run.
#pragma once

#include "kernels/wide/lanes.hpp"

namespace cyclotome::kernels::wide {

template <class Isa>
class Sums : Lanes<Isa> {
  using Base = Lanes<Isa>;
  using Base::kLanes, Base::load, Base::splat, Base::store, Base::multiply_halves;
  using typename Base::Field, typename Base::Multipliers, typename Base::Words;

 public:
  static void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows,
                            size_t count, size_t n) {
    for (const Output* out = outputs; out < outputs + output_count; ++out) {
      if (out->modulus.value > kRadix && count <= kMaxWeights) {
        Sums(out->modulus).weighted_sum(*out, rows, count, n);
      } else {
        kPortable.weighted_sums(out, 1, rows, count, n);
      }
    }
  }

  static void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
    if (q.value <= kRadix) {
      kPortable.product_sums(sums, sum_count, n, q);
      return;
    }
    const Sums self(q);
    for (size_t at = 0; at < n; at += kWidth * kLanes) {
      for (const Products* sum = sums; sum < sums + sum_count; ++sum) self.product_sum(*sum, at);
    }
  }

 private:
  static constexpr int kBits = 30;
  static constexpr u64 kRadix = u64{1} << kBits;
  static constexpr size_t kRun = 7;    // terms, each of two partial products below 2^60
  static constexpr size_t kWidth = 4;  // vectors at a time
  static constexpr size_t kMaxWeights = 256;

  explicit Sums(const Divisor& q)
      : field_(q.value),
        radix_(splat(Multiplier{kRadix, static_cast<u64>(q.reciprocal >> (64 - kBits))})) {}

  [[gnu::always_inline]] static Words low(Words a) { return a & (kRadix - 1); }
  [[gnu::always_inline]] static Words high(Words a) { return a >> kBits; }
  static size_t end_of_run(size_t term, size_t count) {
    return term + kRun < count ? term + kRun : count;
  }

  // upper * 2^30 + the low half of `lower`, into [0, 5q).
  [[gnu::always_inline]] Words join(Words upper, Words lower) const {
    return field_.multiply(upper, radix_) + low(lower);
  }

  // The high half of a row is multiplied by the weight times 2^30 modulo q. So there are only two
  // places to sum in.
  void weighted_sum(const Output& out, const u64* const* rows, size_t count, size_t n) const {
    u64 weights[kMaxWeights][4];
    for (size_t term = 0; term < count; ++term) {
      const u64 weight = out.weights[term];
      const auto shifted = static_cast<u64>((u128{weight} << kBits) % out.modulus.value);
      weights[term][0] = weight % kRadix;
      weights[term][1] = shifted % kRadix;
      weights[term][2] = weight / kRadix;
      weights[term][3] = shifted / kRadix;
    }
    u64* const row = out.row;
    for (size_t at = 0; at < n; at += kWidth * kLanes) {
      Words totals[kWidth]{};
      for (size_t term = 0; term < count;) {
        Words lower[kWidth];
        Words upper[kWidth];
        for (size_t i = 0; i < kWidth; ++i) {
          lower[i] = low(totals[i]);
          upper[i] = high(totals[i]);
        }
        for (const size_t end = end_of_run(term, count); term < end; ++term) {
          const u64* w = weights[term];
          for (size_t i = 0; i < kWidth; ++i) {
            const Words a = load(rows[term] + at + (i * kLanes));
            lower[i] +=
                multiply_halves(low(a), splat(w[0])) + multiply_halves(high(a), splat(w[1]));
            upper[i] +=
                multiply_halves(low(a), splat(w[2])) + multiply_halves(high(a), splat(w[3]));
          }
        }
        for (size_t i = 0; i < kWidth; ++i) totals[i] = join(upper[i] + high(lower[i]), lower[i]);
      }
      finish(row + at, totals);
    }
  }

  [[gnu::always_inline]] void product_sum(const Products& sum, size_t at) const {
    Words totals[kWidth]{};
    for (size_t i = 0; i < kWidth && sum.addend != nullptr; ++i) {
      totals[i] = load(sum.addend + at + (i * kLanes));
    }
    for (size_t term = 0; term < sum.count;) {
      Words middle[kWidth]{};
      Words upper[kWidth]{};
      for (const size_t end = end_of_run(term, sum.count); term < end; ++term) {
        for (size_t i = 0; i < kWidth; ++i) {
          const Words a = load(sum.a[term] + at + (i * kLanes));
          const Words b = load(sum.b[term] + at + (i * kLanes));
          totals[i] += multiply_halves(low(a), low(b));
          middle[i] += multiply_halves(low(a), high(b)) + multiply_halves(high(a), low(b));
          upper[i] += multiply_halves(high(a), high(b));
        }
      }
      for (size_t i = 0; i < kWidth; ++i) {
        middle[i] += high(totals[i]);
        totals[i] = join(join(upper[i] + high(middle[i]), middle[i]), totals[i]);
      }
    }
    finish(sum.row + at, totals);
  }

  [[gnu::always_inline]] void finish(u64* out, const Words (&totals)[kWidth]) const {
    for (size_t i = 0; i < kWidth; ++i) {
      store(out + (i * kLanes), field_.residue(field_.narrow(totals[i])));
    }
  }

  Field field_;
  Multipliers radix_;
};

}  // namespace cyclotome::kernels::wide

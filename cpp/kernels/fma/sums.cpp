// Sums of products in doubles, reduced once for each run of terms.
//
// A sum is kept exactly, as high + low. `high` starts from an offset so large that its last place
// is U, and takes each product by one fused operation. A second one recovers what that rounded
// away, at most U/2, for `low`.
#include "kernels/fma/field.hpp"
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/scratch.hpp"

namespace cyclotome::kernels::fma {
namespace {

constexpr size_t kTileWords = 16;
constexpr size_t kTileVectors = kTileWords / kLanes;
// The CPU's own prefetching falls behind on many short streams.
constexpr ptrdiff_t kWordsAhead = 64;

// Subtracted from a row of any modulus, to centre it.
constexpr int kMiddleBits = 49;
constexpr double kMiddle = u64{1} << kMiddleBits;

int bit_width(u64 a) { return a == 0 ? 0 : 64 - __builtin_clzll(a); }
double power_of_two(int exponent) { return real(u64{1} << (exponent > 0 ? exponent : 0)); }

struct Factors {
  Reals a;
  Reals b;
};

class Summation {
 public:
  // Products of two residues, in [0, q^2).
  static Summation of_residues(u64 q, size_t count) { return {q, count, bit_width(q), kUnit}; }
  // Products of a centred row and a centred weight, within +-2^49 * q/2.
  static Summation of_weights(u64 q, size_t count) { return {q, count, kMiddleBits, kRounder}; }
  Summation() = default;

  // One tile of start(i) + the sum of the products of factors(term, i), over vectors i.
  template <class Start, class FactorsAt>
  CYCLOTOME_INLINE void tile(u64* out, size_t count, Start start, FactorsAt factors) const {
    Reals low[kTileVectors];
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) low[i] = start(i);
    for (size_t term = 0; term < count;) {
      Reals high[kTileVectors];
      CYCLOTOME_UNROLL for (Reals& sum : high) sum = offset_;
      for (const size_t end = term + run_ < count ? term + run_ : count; term < end; ++term) {
        CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
          const auto [a, b] = factors(term, i);
          const Reals sum = fused_add(a, b, high[i]);
          low[i] -= fused_deduct(a, b, sum - high[i]);
          high[i] = sum;
        }
      }
      CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
        const Reals sum = high[i] - offset_;
        low[i] += field_.deduct(sum, field_.quotient(sum, rounder_));
      }
      if (term == count) break;
      CYCLOTOME_UNROLL for (Reals& sum : low) sum = field_.reduce(sum);
    }
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      store(out + (i * kLanes), field_.residue(low[i]));
    }
  }

 private:
  // A run of R <= 2^r products, each in an interval of width q * 2^bits, stays among the doubles
  // that are U = Q * 2^(bits + r - 52) apart, with Q the power of two above q. `origin` places 0
  // among them. Its quotient by q is rounded to a multiple of G = 2^(bits + r - 51), and is off by
  // less than U / 2q before that. So `low`, less q/2, ends below
  //
  //   q + 2^49 (for the start) + R * U/2 + (G * q + U) / 2,
  //
  // and the run is the longest that keeps this within 2^52: 3 terms at 50 bits, 8 at 49, 19 at 47.
  Summation(u64 q, size_t count, int bits, double origin) : field_(q) {
    constexpr size_t kMaxRun = 32;
    const double start = real(q) + (origin == kRounder ? kMiddle : 0);
    for (run_ = count < kMaxRun ? count + (count == 0 ? 1 : 0) : kMaxRun;; --run_) {
      const int exponent = bits + bit_width(run_ - 1) - 52;
      const double unit = power_of_two(bit_width(q) + exponent);
      const double grain = power_of_two(exponent + 1);
      offset_ = splat(origin * unit);
      rounder_ = splat(origin * grain);
      if (start + (((real(run_ + 1) * unit) + (grain * real(q))) / 2) <= kUnit) break;
    }
  }

  Field field_;
  Reals offset_;
  Reals rounder_;
  size_t run_;
};

CYCLOTOME_INLINE Reals load_residues(const u64* from) { return raise(load(from)) - kUnit; }
CYCLOTOME_INLINE Reals load_centred(const u64* from) {
  return raise(load(from)) - (kUnit + kMiddle);
}

// The amount by which centring the rows lowers a weighted sum.
Reals correction(const Output& out, size_t count) {
  u128 total = 0;
  for (size_t term = 0; term < count; ++term) total += out.weights[term];
  const u64 q = out.modulus.value;
  return splat(centred(static_cast<u64>((total % q << kMiddleBits) % q), q));
}

// A row of weight 1 is added as it is.
void weighted_sum(const Output& out, const u64* const* rows, size_t count, size_t n) {
  struct Term {
    const u64* row;
    double weight;
  };
  const u64 q = out.modulus.value;
  const Scratch<Term> terms(count);
  const u64* addend = nullptr;
  size_t size = 0;
  for (size_t term = 0; term < count; ++term) {
    if (addend == nullptr && out.weights[term] == 1) {
      addend = rows[term];
    } else {
      terms[size++] = {rows[term], centred(out.weights[term], q)};
    }
  }
  const Summation summation = Summation::of_weights(q, size);
  const Reals constant = correction(out, count);
  u64* const row = out.row;
  for (size_t at = 0; at < n; at += kTileWords) {
    const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
      return addend == nullptr ? constant : constant + load_centred(addend + at + (i * kLanes));
    };
    const auto factors = [&](size_t term, size_t i) CYCLOTOME_LAMBDA {
      if (i == 0) prefetch(terms[term].row + at, kWordsAhead, kTileWords);
      return Factors{load_centred(terms[term].row + at + (i * kLanes)), splat(terms[term].weight)};
    };
    summation.tile(row + at, size, start, factors);
  }
}

}  // namespace

// Several outputs share the conversion of each tile to doubles.
void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n) {
  if (output_count == 1) {
    weighted_sum(*outputs, rows, count, n);
    return;
  }
  struct Target {
    Summation summation;
    Reals constant;
  };
  const Scratch<Target> targets(output_count);
  const Scratch<double> weights(output_count * count);
  const Scratch<Reals> tiles(count * kTileVectors);
  for (size_t j = 0; j < output_count; ++j) {
    const u64 q = outputs[j].modulus.value;
    targets[j] = {Summation::of_weights(q, count), correction(outputs[j], count)};
    for (size_t term = 0; term < count; ++term) {
      weights[(j * count) + term] = centred(outputs[j].weights[term], q);
    }
  }
  for (size_t at = 0; at < n; at += kTileWords) {
    for (size_t term = 0; term < count; ++term) {
      prefetch(rows[term] + at, kWordsAhead, kTileWords);
      CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
        tiles[(term * kTileVectors) + i] = load_centred(rows[term] + at + (i * kLanes));
      }
    }
    for (size_t j = 0; j < output_count; ++j) {
      const auto start = [&](size_t) CYCLOTOME_LAMBDA { return targets[j].constant; };
      const auto factors = [&](size_t term, size_t i) CYCLOTOME_LAMBDA {
        return Factors{tiles[(term * kTileVectors) + i], splat(weights[(j * count) + term])};
      };
      prefetch(outputs[j].row + at, kWordsAhead, kTileWords);
      targets[j].summation.tile(outputs[j].row + at, count, start, factors);
    }
  }
}

void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  size_t longest = 0;
  for (size_t j = 0; j < sum_count; ++j)
    longest = sums[j].count > longest ? sums[j].count : longest;
  const Summation summation = Summation::of_residues(q.value, longest);
  for (size_t at = 0; at < n; at += kTileWords) {
    for (const Products* sum = sums; sum < sums + sum_count; ++sum) {
      const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
        return sum->addend == nullptr ? Reals{} : load_residues(sum->addend + at + (i * kLanes));
      };
      const auto factors = [&](size_t term, size_t i) CYCLOTOME_LAMBDA {
        const u64* a = sum->a[term] + at;
        const u64* b = sum->b[term] + at;
        if (i == 0) prefetch(a, kWordsAhead, kTileWords);
        if (i == 0) prefetch(b, kWordsAhead, kTileWords);
        return Factors{load_residues(a + (i * kLanes)), load_residues(b + (i * kLanes))};
      };
      summation.tile(sum->row + at, sum->count, start, factors);
    }
  }
}

}  // namespace cyclotome::kernels::fma

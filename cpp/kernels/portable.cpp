// Kernels in plain C++, for every CPU, every row length and moduli up to 2^60.
#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "base/row.hpp"
#include "kernels/columns.hpp"
#include "kernels/complex_layers.hpp"

namespace cyclotome::kernels {
namespace {

u64 high(u128 a) { return static_cast<u64>(a >> 64); }

// Adds q to a value that is negative as a signed word.
u64 lift(u64 a, u64 q) { return a + (q & static_cast<u64>(static_cast<i64>(a) >> 63)); }

// [0, 2 * bound) to [0, bound).
u64 fold(u64 a, u64 bound) { return lift(a - bound, bound); }

// NOLINTNEXTLINE(readability-non-const-parameter): other sets change the values
void multipliers(u64* values, u64* quotients, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) quotients[i] = static_cast<u64>((u128{values[i]} << 64) / q);
}

// Any word times w, into [0, 2q).
u64 multiply_lazily(u64 a, Multiplier w, u64 q) {
  return (a * w.value) - (high(u128{a} * w.quotient) * q);
}

// Barrett's reduction. The estimate of the quotient is short by at most 3.
u64 reduce(u128 a, const Divisor& q) {
  const u64 quotient = (high(a) * high(q.reciprocal)) +
                       high(u128{high(a)} * static_cast<u64>(q.reciprocal)) +
                       high(u128{static_cast<u64>(a)} * high(q.reciprocal));
  return fold(fold(static_cast<u64>(a) - (quotient * q.value), 2 * q.value), q.value);
}

// Cooley-Tukey with Harvey's lazy butterflies: values stay in [0, 4q).
void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint /*hint*/) {
  for (size_t blocks = 1, half = n / 2; half > 0; blocks *= 2, half /= 2, in = out) {
    for (size_t block = 0; block < blocks; ++block) {
      const Multiplier w{roots.values[blocks + block], roots.quotients[blocks + block]};
      for (size_t i = 2 * block * half, end = i + half; i < end; ++i) {
        const u64 x = fold(in[i], 2 * q);
        const u64 y = multiply_lazily(in[i + half], w, q);
        out[i] = x + y;
        out[i + half] = x + (2 * q) - y;
      }
    }
  }
  for (size_t i = 0; i < n; ++i) out[i] = fold(fold(out[i], 2 * q), q);
}

// Gentleman-Sande: values stay in [0, 2q), and the last layer takes the scale.
void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, PrefetchHint /*hint*/) {
  for (size_t blocks = n / 2, half = 1; blocks > 1; blocks /= 2, half *= 2, in = out) {
    for (size_t block = 0, node = (2 * blocks) - 1; block < blocks; ++block, --node) {
      const Multiplier w{roots.values[node], roots.quotients[node]};
      for (size_t i = 2 * block * half, end = i + half; i < end; ++i) {
        const u64 x = in[i];
        const u64 y = in[i + half];
        out[i] = fold(x + y, 2 * q);
        out[i + half] = multiply_lazily(y + (2 * q) - x, w, q);
      }
    }
  }
  for (size_t i = 0, half = n / 2; i < half; ++i) {
    const u64 x = in[i];
    const u64 y = in[i + half];
    out[i] = fold(multiply_lazily(x + y, scale, q), q);
    out[i + half] = fold(multiply_lazily(y + (2 * q) - x, twisted, q), q);
  }
}

// For short transforms, a column at a time. Values are below 2q, or below 4q after a split or
// within a merge.
class Arithmetic {
 public:
  using Vector = u64;
  using Twiddle = Multiplier;
  using Sum = u128;
  static constexpr size_t kLanes = 1;
  static constexpr size_t kRun = 32;

  explicit Arithmetic(u64 q) : q_{q, ~u128{0} / q} {}

  static u64 read(const u64* from) { return *from; }
  u64 residue(u64 a) const { return fold(a, q_.value); }
  static void store(u64* to, u64 a) { *to = a; }
  static void transpose(u64 (& /*square*/)[kLanes]) {}

  static Multiplier twiddle(Multiplier w) { return w; }
  u64 product(u64 a, Multiplier w) const { return multiply_lazily(a, w, q_.value); }
  u64 narrow(u64 a) const { return fold(a, 2 * q_.value); }
  u64 difference(u64 a, u64 b) const { return lift(a - b, 2 * q_.value); }
  void split(u64& x, u64& y, u64 turned) const {
    y = narrow(x) + (2 * q_.value) - turned;
    x = narrow(x) + turned;
  }
  void merge(u64& x, u64& y) const {
    const u64 sum = x + y;
    y = x + (2 * q_.value) - y;
    x = narrow(sum);
  }

  static u128 empty_sum() { return 0; }
  static void add(u128& sum, u64 a, u64 w) { sum += u128{a} * w; }
  void carry(u128& sum) const { sum = total(sum); }
  u64 total(u128 sum) const { return reduce(sum, q_); }

 private:
  Divisor q_;
};

void add(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) out[i] = fold(a[i] + b[i], q);
}

void subtract(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) out[i] = lift(a[i] - b[i], q);
}

void add_where(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q) {
  for (size_t i = 0; i < n; ++i) out[i] = fold(fold(a[i], q) + (w & (0 - bits[i])), q);
}

void gather(u64* out, const u64* in, const u32* sources, size_t n) {
  for (size_t i = 0; i < n; ++i) out[i] = in[sources[i]];
}

// Sums rows[term][i] * factor(term, i). A double word holds 255 products and a residue.
template <class Factor>
void accumulate(u64* out, const u64* addend, const u64* const* rows, Factor factor, size_t count,
                size_t n, const Divisor q) {
  constexpr size_t kRun = 255;
  for (size_t i = 0; i < n; ++i) {
    u64 residue = addend != nullptr ? addend[i] : 0;
    for (size_t first = 0; first < count; first += kRun) {
      u128 sum = residue;
      for (size_t term = first, end = std::min(count, first + kRun); term < end; ++term) {
        sum += u128{rows[term][i]} * factor(term, i);
      }
      residue = reduce(sum, q);
    }
    out[i] = residue;
  }
}

void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n) {
  for (const Output& out : std::span(outputs, output_count)) {
    const auto factor = [weights = out.weights](size_t term, size_t) { return weights[term]; };
    accumulate(out.row, nullptr, rows, factor, count, n, out.modulus);
  }
}

void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  for (const Products& sum : std::span(sums, sum_count)) {
    const auto factor = [b = sum.b](size_t term, size_t i) { return b[term][i]; };
    accumulate(sum.row, sum.addend, sum.a, factor, sum.count, n, q);
  }
}

void rounded_sum(u64* out, const u64* const* rows, const double* weights, size_t count, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    double sum = 0.5;
    for (size_t term = 0; term < count; ++term) {
      sum += static_cast<double>(static_cast<i64>(rows[term][i])) * weights[term];
    }
    out[i] = static_cast<u64>(static_cast<i64>(sum));
  }
}

using Block = std::array<u32, 16>;

inline void quarter_round(Block& x, size_t a, size_t b, size_t c, size_t d) {
  x[d] = std::rotl(x[d] ^ (x[a] += x[b]), 16);
  x[b] = std::rotl(x[b] ^ (x[c] += x[d]), 12);
  x[d] = std::rotl(x[d] ^ (x[a] += x[b]), 8);
  x[b] = std::rotl(x[b] ^ (x[c] += x[d]), 7);
}

void chacha20(u64* out, const u32* state, size_t n) {
  Block start;
  Block x;
  std::copy_n(state, start.size(), start.begin());
  for (const u64* end = out + n; out < end; out += 8, ++start[12]) {
    x = start;
    for (int round = 0; round < 10; ++round) {
      quarter_round(x, 0, 4, 8, 12);
      quarter_round(x, 1, 5, 9, 13);
      quarter_round(x, 2, 6, 10, 14);
      quarter_round(x, 3, 7, 11, 15);
      quarter_round(x, 0, 5, 10, 15);
      quarter_round(x, 1, 6, 11, 12);
      quarter_round(x, 2, 7, 8, 13);
      quarter_round(x, 3, 4, 9, 14);
    }
    for (size_t i = 0; i < 16; i += 2) {
      out[i / 2] = (x[i] + start[i]) | (u64{x[i + 1] + start[i + 1]} << 32);
    }
  }
  wipe(start.data(), sizeof start);
  wipe(x.data(), sizeof x);
}

void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count) {
  for (size_t i = 0; i < n; ++i) {
    u64 magnitude = count;
    for (size_t k = 0; k < count; ++k) magnitude -= ((words[i] >> 1) - thresholds[k]) >> 63;
    const u64 sign = 0 - (words[i] & 1);
    words[i] = (magnitude ^ sign) - sign;
  }
}

struct ComplexLane {
  using Reals = double;

  static DoubleDouble product(double a, double b) { return DoubleDouble::product(a, b); }
};

}  // namespace

const Table kPortable = {
    .name = "portable",
    .modulus_limit = (u64{1} << 60) + 1,
    .size_divisor = 1,
    .multipliers = multipliers,
    .forward = forward,
    .forward_sum = nullptr,
    .inverse = inverse,
    .weight = [](u64 w, u64 /*q*/) { return w; },
    .columns = ColumnKernel<Arithmetic>::run,
    .add = add,
    .subtract = subtract,
    .add_where = add_where,
    .gather = gather,
    .weighted_sums = weighted_sums,
    .small_sums = nullptr,
    .product_sums = product_sums,
    .rounded_sum = rounded_sum,
    .complex_layer = ComplexKernel<ComplexLane>::run,
    .chacha20 = chacha20,
    .invert_cdf = invert_cdf,
};

}  // namespace cyclotome::kernels

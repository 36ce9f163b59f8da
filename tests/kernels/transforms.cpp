// The transforms, against Horner's rule and against the portable set.
#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

u64 evaluate(const Words& coefficients, u64 point, u64 q) {
  u64 value = 0;
  for (size_t i = coefficients.size(); i-- > 0;) {
    value = (times(value, point, q) + coefficients[i]) % q;
  }
  return value;
}

// Evaluation 0 adds one product in each layer: that of coefficient 2^k, if the others are 0. These
// coefficients make every one of them `product`, so near q/2 the unreduced sum drifts fastest.
Words drifting(const Transforms& transforms, u64 q, size_t n, u64 product) {
  Words words(n);
  words[0] = q - 1;
  for (size_t i = 1; i < n; i *= 2) {
    words[i] = times(product, power(transforms.point(0), (2 * n) - i, q), q);
  }
  return words;
}

// Runs of this length, of q - 1 and 0 in turn. The inverse's differences are largest on these.
Words striped(u64 q, size_t n, size_t run) {
  Words words(n);
  for (size_t i = 0; i < n; ++i) words[i] = (i & run) == 0 ? q - 1 : 0;
  return words;
}

// An unreduced result must still multiply rightly: thrice by itself, and often by a residue.
void check_factor(const Table& table, const Words& factor, const Words& evaluations, u64 q) {
  constexpr size_t kTerms = 17;
  const size_t n = factor.size();
  const Words top(n, q - 1);
  const std::vector<const u64*> factors(kTerms, factor.data());
  const std::vector<const u64*> tops(kTerms, top.data());
  Words squares(n);
  Words multiples(n);
  const kernels::Products sums[] = {
      {squares.data(), top.data(), factors.data(), factors.data(), 3},
      {multiples.data(), nullptr, factors.data(), tops.data(), kTerms}};
  table.product_sums(sums, 2, n, divisor(q));
  for (size_t i = 0; i < n; ++i) {
    const u64 value = evaluations[i];
    expect(squares[i] == (times(3 * value, value, q) + q - 1) % q &&
               multiples[i] == times(value, times(kTerms, q - 1, q), q),
           "a factor, n=", n, " q=", q);
  }
}

// The rows may be as large as any modulus of the set.
void check_sums(const Table& table, const Transforms& transforms, const Transforms& portable, u64 q,
                size_t n) {
  std::vector<Words> rows;
  std::vector<const u64*> words;
  Words weights;
  Words sum(n);
  Words expected(n);
  Words out(n);
  while (rows.size() < kernels::kMaxFusedRows) {
    words.push_back(rows.emplace_back(edgy_words(n, table.modulus_limit)).data());
    weights.push_back(random_word() % q);
    for (size_t i = 0; i < n; ++i) sum[i] = (sum[i] + times(rows.back()[i], weights.back(), q)) % q;
    portable.forward(expected.data(), sum.data());
    transforms.forward_sum(out.data(), words, weights, {});
    expect(out == expected, "forward_sum of ", rows.size(), ", n=", n, " q=", q);
    transforms.forward_sum(out.data(), words, weights, {nullptr, nullptr, true});
    check_factor(table, out, expected, q);
  }
}

void check_transforms(const Table& table, u64 q, size_t n) {
  const Transforms transforms(table, q, n);
  const Transforms portable(kernels::kPortable, q, n);
  if (table.forward_sum != nullptr && n > table.size_divisor) {
    check_sums(table, transforms, portable, q, n);
  }
  const bool thorough = n <= 2048;
  std::vector<Words> inputs = {random_words(n, q), drifting(transforms, q, n, q / 2),
                               striped(q, n, n)};
  if (thorough) {
    inputs.insert(inputs.end(),
                  {Words(n), edgy_words(n, q), drifting(transforms, q, n, (q / 2) + 1)});
    for (size_t run = 1; run < n; run *= 2) inputs.push_back(striped(q, n, run));
  }
  const Words scales = {random_word() % q, q / 2, q - 1, 1, 0};
  Words expected(n);
  Words out(n);
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Words& in = inputs[k];
    // Every other input is transformed in place.
    const auto source = [&] { return k % 2 == 0 ? in.data() : (out = in).data(); };

    portable.forward(expected.data(), in.data());
    transforms.forward(out.data(), source());
    expect(out == expected, "forward, n=", n, " q=", q, " input ", k);
    if (k == 0) {
      for (size_t count = 0; count < (n == 128 ? n : 2); ++count) {
        const size_t i = n == 128 ? count : random_word() % n;
        expect(out[i] == evaluate(in, transforms.point(i), q), "evaluation, n=", n, " q=", q);
      }
      transforms.inverse(out.data(), out.data(), power(n, q - 2, q), {in.data(), nullptr, false});
      expect(out == in, "round trip, n=", n, " q=", q);
    }
    if (thorough && k < 3) {
      transforms.forward(out.data(), in.data(), {in.data(), expected.data(), true});
      check_factor(table, out, expected, q);
    }

    const u64 scale = scales[k % scales.size()];
    portable.inverse(expected.data(), in.data(), scale);
    transforms.inverse(out.data(), source(), scale);
    expect(out == expected, "inverse, n=", n, " q=", q, " input ", k);
  }
}

}  // namespace

void check_transforms(const Table& table, size_t longest) {
  for (size_t n = std::max<size_t>(table.size_divisor, 4); n <= longest; n *= 2) {
    u64 smallest = (2 * n) + 1;
    while (!is_prime(smallest)) smallest += 2 * n;
    Words primes = {smallest, prime_below(u64{3} << 48, n)};
    // The largest that need no reduction on IFMA, as a factor and as a result.
    for (const int bits : {51, 52}) {
      primes.push_back(prime_below((u64{1} << bits) / ((2 * std::countr_zero(n)) + 2), n));
    }
    for (const int bits : {36, 43, 45, 46, 47, 48, 49, 50, 60}) {
      primes.push_back(prime_below(u64{1} << bits, n));
    }
    for (const u64 q : primes) {
      if (q < table.modulus_limit) check_transforms(table, q, n);
    }
  }
}

}  // namespace cyclotome::testing

#include "arith/interpolation.hpp"

#include <algorithm>
#include <span>

#include "base/errors.hpp"

namespace cyclotome {
namespace {

using Polynomial = std::vector<u64>;
using Coefficients = std::span<const u64>;

// Adds x * X^shift, or subtracts it.
void accumulate(Polynomial& sum, Coefficients x, size_t shift, bool subtract, Modulus t) {
  sum.resize(std::max(sum.size(), shift + x.size()));
  for (size_t i = 0; i < x.size(); ++i) {
    sum[shift + i] = t.add(sum[shift + i], subtract ? t.negate(x[i]) : x[i]);
  }
}

// Karatsuba's method, for factors that are not empty and have about the same length.
Polynomial multiply(Coefficients a, Coefficients b, Modulus t) {
  constexpr size_t kMaxSchoolbook = 96;  // up to 256 products of residues fit 128 bits
  const size_t half = std::min(a.size(), b.size()) / 2;
  if (2 * half <= kMaxSchoolbook) {
    Polynomial product(a.size() + b.size() - 1);
    for (size_t k = 0; k < product.size(); ++k) {
      u128 sum = 0;
      const size_t end = std::min(k + 1, a.size());
      for (size_t i = k < b.size() ? 0 : k + 1 - b.size(); i < end; ++i)
        sum += u128{a[i]} * b[k - i];
      product[k] = t.reduce_wide(sum);
    }
    return product;
  }
  const auto sum_of_halves = [&](Coefficients x) {
    Polynomial sum(x.begin() + static_cast<ptrdiff_t>(half), x.end());
    accumulate(sum, x.first(half), 0, false, t);
    return sum;
  };
  const Polynomial high = multiply(a.subspan(half), b.subspan(half), t);
  Polynomial product = multiply(a.first(half), b.first(half), t);
  Polynomial middle = multiply(sum_of_halves(a), sum_of_halves(b), t);
  accumulate(middle, product, 0, true, t);
  accumulate(middle, high, 0, true, t);
  accumulate(product, high, 2 * half, false, t);
  accumulate(product, middle, half, false, t);
  return product;
}

// The k-th forward difference over k!, which is the sum of values[i] / i! * (-1)^j / j!, i + j = k.
Polynomial newton_coefficients(Polynomial values, Modulus t) {
  const size_t size = values.size();
  u64 factorial = 1;
  for (size_t k = 1; k < size; ++k) factorial = t.multiply(factorial, k);
  Polynomial alternating(size);
  u64 inverse = t.inverse(factorial);
  for (size_t k = size; k-- > 0;) {
    values[k] = t.multiply(values[k], inverse);
    alternating[k] = k % 2 == 0 ? inverse : t.negate(inverse);
    inverse = t.multiply(inverse, k);
  }
  Polynomial coefficients = multiply(values, alternating, t);
  coefficients.resize(size);
  return coefficients;
}

struct Expansion {
  Polynomial sum;        // of newton[k] * (X - first) * ... * (X - first - k + 1)
  Polynomial vanishing;  // at all of the points
};

Expansion expand(Coefficients newton, u64 first, Modulus t, bool needs_vanishing,
                 const Tick& tick) {
  constexpr size_t kMinTicked = 4096;
  if (newton.size() == 1) return {{newton[0]}, {t.negate(first), 1}};
  const size_t half = newton.size() / 2;
  auto [sum, vanishing] = expand(newton.first(half), first, t, true, tick);
  const Expansion rest = expand(newton.subspan(half), t.add(first, half), t, needs_vanishing, tick);
  accumulate(sum, multiply(vanishing, rest.sum, t), 0, false, t);
  if (tick && newton.size() >= kMinTicked) tick();
  return {sum, needs_vanishing ? multiply(vanishing, rest.vanishing, t) : Polynomial{}};
}

}  // namespace

// Newton's form, multiplied out by halves.
std::vector<u64> interpolate(std::vector<u64> values, u64 first, const Modulus& t,
                             const Tick& tick) {
  const auto reduced = [&](u64 x) { return x < t.value(); };
  require(values.size() <= t.value() && reduced(first) && std::ranges::all_of(values, reduced),
          "interpolation takes at most t residues");
  if (values.empty()) return values;
  return expand(newton_coefficients(std::move(values), t), first, t, false, tick).sum;
}

}  // namespace cyclotome

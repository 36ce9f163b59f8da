#include "scheme/products.hpp"

namespace cyclotome {
namespace {

// (a0 * b0, a0 * b1 + a1 * b0, a1 * b1), a prime at a time while its four rows are in the cache.
std::vector<Poly> convolve(const Base& base, std::span<const Poly> a, std::span<const Poly> b) {
  std::array<std::vector<SharedRow>, 3> rows;
  for (size_t i = 0; i < base.size(); ++i) {
    const Prime& prime = base[i];
    const std::array left = {a[0].row(prime)->data(), a[1].row(prime)->data()};
    const std::array right = {b[1].row(prime)->data(), b[0].row(prime)->data()};
    const auto add_row = [&](size_t part, std::span<const u64* const> x,
                             std::span<const u64* const> y) {
      rows[part].push_back(share(product_sum(prime, base.n(), x, y, Secrecy::kPublic)));
    };
    add_row(1, left, right);
    add_row(0, std::span(left).first(1), std::span(right).last(1));
    add_row(2, std::span(left).last(1), std::span(right).first(1));
  }
  return {{base, Form::kEvaluations, rows[0]},
          {base, Form::kEvaluations, rows[1]},
          {base, Form::kEvaluations, rows[2]}};
}

// Scales x to `target`, and extends that to `wide`.
Poly switch_and_extend(const Poly& x, const Base& target, const Base& wide) {
  if (target.values() == x.base().values()) return extend(x, wide);
  return extend(rescale(x, x.base(), target).poly(target, Form::kCoefficients), wide);
}

}  // namespace

Tensor bgv_tensor(std::span<const Poly> a, std::span<const Poly> b, u64 t) {
  const std::vector<Poly> parts = convolve(a[0].base(), a, b);
  const Ratio scale({t}, {});
  return {scale * parts[0], scale * parts[1], scale * parts[2]};
}

// 1. Switch a to R and b to the working base W, and extend both to WR.
// 2. Multiply. The operands' overflows meet in a multiple of WR, which vanishes.
// 3. Scale by t/R, into W.
Tensor bfv_tensor(std::span<const Poly> a, std::span<const Poly> b, u64 t, const Base& working,
                  const Base& auxiliary) {
  const Base wide = working | auxiliary;
  const auto raise = [&](std::span<const Poly> x, const Base& target) {
    return std::array{switch_and_extend(x[0], target, wide), switch_and_extend(x[1], target, wide)};
  };
  const std::vector<Poly> parts = convolve(wide, raise(a, auxiliary), raise(b, working));
  const auto scaled = [&](const Poly& x) { return rescale(x, wide, working, static_cast<i64>(t)); };
  // A key switch reads the last part in both forms, so that one is converted here, once.
  return {scaled(parts[0]), scaled(parts[1]), scaled(parts[2]).poly(working, Form::kCoefficients)};
}

}  // namespace cyclotome

#include "scheme/products.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace cyclotome {
namespace {

// (a0 * b0, a0 * b1 + a1 * b0, a1 * b1), with a for b if that is empty.
LazyParts convolve(LazyParts a, LazyParts b) {
  return [a = std::move(a), b = std::move(b)](const Prime& prime) {
    LazyRows both = a(prime);
    if (b) std::ranges::move(b(prime), std::back_inserter(both));
    const std::vector<SharedRow> rows = compute(std::move(both));
    const auto x = std::span(rows).first(2);
    const auto y = std::span(rows).last(2);
    return LazyRows{product(prime, x[0], y[0]), product_sum(prime, x, std::array{y[1], y[0]}),
                    product(prime, x[1], y[1])};
  };
}

// A ciphertext switched to a base, and extended from there.
LazyParts raise(const std::vector<Poly>& x, const Base& base, const Base& wide) {
  return extend(rescale(lazy(x), x[0].base(), base), base, wide);
}

}  // namespace

LazyParts bgv_tensor(LazyParts a, LazyParts b, u64 t) {
  return scale(convolve(std::move(a), std::move(b)), Ratio({t}, {}));
}

// 1. Switch a to R and b to the working base W, and extend both to WR.
// 2. Multiply. The operands' overflows meet in a multiple of WR, which vanishes.
// 3. Scale by t/R, into W.
LazyParts bfv_tensor(const std::vector<Poly>& a, const std::vector<Poly>& b, u64 t,
                     const Base& working, const Base& auxiliary) {
  const Base wide = working | auxiliary;
  LazyParts left = raise(a, auxiliary, wide);
  return rescale(convolve(std::move(left), raise(b, working, wide)), wide, working,
                 static_cast<i64>(t));
}

}  // namespace cyclotome

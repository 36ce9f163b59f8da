#include "arith/interpolation.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cyclotome {

// Newton's form, from forward differences, multiplied out by Horner's rule.
std::vector<u64> interpolate(std::vector<u64> values, u64 first, const Modulus& t,
                             const Tick& tick) {
  constexpr size_t kTickEvery = 1024;
  const auto reduced = [&](u64 x) { return x < t.value(); };
  require(values.size() <= t.value() && reduced(first) && std::ranges::all_of(values, reduced),
          "interpolation takes at most t residues");
  const Modulus modulus = t;  // a copy, which the values cannot alias
  const size_t size = values.size();
  u64 inverse_factorial = 1;
  for (size_t k = 1; k < size; ++k) {
    for (size_t i = size - 1; i >= k; --i) {
      values[i] = modulus.add(values[i], modulus.negate(values[i - 1]));
    }
    if (tick && k % kTickEvery == 0) tick();
  }
  for (size_t k = 1; k < size; ++k) {
    inverse_factorial = modulus.divide(inverse_factorial, k);
    values[k] = modulus.multiply(values[k], inverse_factorial);
  }
  // After step k, values[k...] are the coefficients of the part from Newton's term k on.
  for (size_t k = size; k-- > 0;) {
    const u64 root = modulus.negate(modulus.add(first, k));
    for (size_t i = k; i + 1 < size; ++i) {
      values[i] = modulus.add(values[i], modulus.multiply(root, values[i + 1]));
    }
    if (tick && k % kTickEvery == 0) tick();
  }
  return values;
}

}  // namespace cyclotome

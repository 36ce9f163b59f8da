#include "ring/reals/mixed_radix.hpp"

#include <algorithm>
#include <bit>

#include "base/threads.hpp"

namespace cyclotome {
namespace {

// word - centre, for both below 2^60, from halves that convert exactly and with vector
// instructions. A double takes one rounding.
DoubleDouble difference(u64 word, u64 centre) {
  const auto real = [](u64 half) {
    return std::bit_cast<double>(half | std::bit_cast<u64>(0x1p52));
  };
  return DoubleDouble::sum((real(word >> 32) - real(centre >> 32)) * 0x1p32,
                           real(word & 0xffffffff) - real(centre & 0xffffffff));
}

}  // namespace

// The ordinary digits of x + (Q - 1) / 2 are the centred digits of x, each plus (q_i - 1) / 2. And
// (Q - 1) / 2 is (q_i - 1) / 2 modulo q_i.
MixedRadix::MixedRadix(const LazyParts& parts, const Base& base)
    : primes_(base.values()), digits_(base.size()) {
  const size_t n = base.n();
  for_each_row(base.size(), n, [&](size_t i) {
    const Modulus q = base[i].modulus;
    const SharedRow residues = parts(base[i])[0].compute(Form::kCoefficients);
    Row moved(n, residues->secrecy());
    std::ranges::transform(residues->words(), moved.data(),
                           [q](u64 residue) { return q.add(residue, q.value() / 2); });
    digits_[i] = share(std::move(moved));
  });
  for (size_t i = 1; i < base.size(); ++i) {
    const Modulus& q = base[i].modulus;
    RowSum sum(q, n, {{digits_[i], q.value(), 1}});
    u64 place = 1;
    for (size_t j = 0; j < i; ++j) {
      sum.add({digits_[j], primes_[j], q.negate(place)});
      place = q.multiply(place, primes_[j]);
    }
    sum *= q.inverse(place);
    Row digit(n, sum.secrecy());
    sum.write(digit.data());
    digits_[i] = share(std::move(digit));
  }
}

template <class Number>
RealRow<Number> MixedRadix::times(DoubleDouble factor, int exponent) const {
  const size_t n = digits_[0]->size();
  RealRow<Number> reals(n, digits_[0]->secrecy());
  for (size_t j = 0; j < n; ++j) reals.set(j, 0);
  for (size_t i = 0; i < primes_.size(); ++i) {
    const Number weight = reals.nearest(times_power_of_two(factor, exponent));
    const u64 centre = primes_[i] / 2;
    const u64* digit = digits_[i]->data();
    for (size_t j = 0; j < n; ++j) {
      reals.set(j, reals[j] + (reals.nearest(difference(digit[j], centre)) * weight));
    }
    // The exponent takes the prime's size, so that the factor stays in the range of doubles.
    const int bits = std::ilogb(static_cast<double>(primes_[i]));
    factor = times_power_of_two(factor * to_double_double(primes_[i]), -bits);
    exponent += bits;
  }
  return reals;
}

template RealRow<double> MixedRadix::times(DoubleDouble, int) const;
template RealRow<DoubleDouble> MixedRadix::times(DoubleDouble, int) const;

}  // namespace cyclotome

#include "exact/bfv_product.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "exact/parameters/bounds.hpp"
#include "model/prime_supply.hpp"

namespace cyclotome::exact {
namespace {

// BEHZ's modulus m-tilde. The overflow that remains, k / m, is far below kAuxiliarySlack.
constexpr u64 kMontgomeryModulus = u64{1} << 32;

// log2(R / W) for an R that holds the scaled sum of `count` products, with a factor of 4 to spare.
// Each tensor coefficient sums up to 2n * spread products of coefficients. Those are at most W/2,
// or k * W for k primes without the Montgomery reduction.
double extra_bits(const BfvOptions& options, u64 t, const RingShape& ring, size_t primes,
                  size_t count) {
  const double largest = options.montgomery ? 0.51 : static_cast<double>(primes);
  const auto terms = static_cast<double>(ring.n * ring.spread * count);
  return std::log2(8 * static_cast<double>(t) * terms * largest * largest);
}

// The shortest prefix of the primes that has this many bits, and at least `min_count` primes.
Base cover(const Base& primes, double bits, size_t min_count) {
  size_t count = min_count;
  while (count < primes.size() && log2_product(primes.slice(0, count).values()) < bits) ++count;
  return primes.slice(0, count);
}

}  // namespace

// Smaller primes transform faster, down to 46 bits. So these have the smallest size at which
// neither one product nor a sum of 256 needs an extra prime.
std::vector<u64> auxiliary_primes(const Parameters& parameters) {
  const BfvOptions& options = parameters.options.bfv;
  if (parameters.options.scheme != Scheme::kBfv) return {};
  const std::vector<u64>& q = parameters.chain.q;
  const auto log_r = [&](size_t count) {
    return log2_product(q) + extra_bits(options, parameters.t(), parameters.ring, q.size(), count);
  };
  const double one =
      options.switches_operand() ? log2_product(q) - (kAuxiliarySlack / 2) : log_r(1);
  const auto share_of = [](double all) {
    return std::ceil(all / std::ceil(all / kMaxFastPrimeBits));
  };
  const double bits = std::max({share_of(one), share_of(log_r(256)), 46.0});

  PrimeSupply supply(parameters.ring.prime_step, joined(q, std::vector{parameters.t()}));
  std::vector<u64> primes;
  while (primes.size() < 2 || log2_product(primes) < log_r(kMaxProducts)) {
    primes.push_back(supply.take_at_least(static_cast<int>(bits)));
  }
  return primes;
}

BfvProduct::BfvProduct(const BfvOptions& options, u64 t, Base working, const Base& auxiliary,
                       size_t count)
    : method_(options.switches_operand() ? Multiplication::kPOverQ : options.multiplication),
      montgomery_(options.montgomery),
      t_(static_cast<i64>(t)),
      working_(std::move(working)),
      auxiliary_(auxiliary),
      wide_(working_) {
  require(count <= kMaxProducts, "at most 2^20 products share one scaling");
  const double log_w = log2_product(working_.values());
  auxiliary_ = cover(
      auxiliary, log_w + extra_bits(options, t, working_.ring().shape(), working_.size(), count),
      method_ == Multiplication::kBehz ? 2 : 1);
  if (method_ == Multiplication::kPOverQ) {
    // HPS extends a pair with fewer transforms, unless its R is much longer, and adds less noise.
    // Its scaling is slower, but a long sum scales only once.
    const Base matching = cover(auxiliary, log_w - kAuxiliarySlack, 1);
    if (count > 2 && 2 * auxiliary_.size() <= (2 * matching.size()) + working_.size()) {
      method_ = Multiplication::kHps;
    } else {
      auxiliary_ = matching;
    }
  }
  wide_ = working_ | auxiliary_;
}

// Switches x to a base, and extends it from there.
LazyParts BfvProduct::raise_through(const std::vector<Poly>& x, const Base& base) const {
  const auto lift = [&](const LazyParts& parts, const Base& from) {
    if (method_ != Multiplication::kBehz) return Lift::exact(parts, from);
    return montgomery_ ? Lift::montgomery(parts, from, kMontgomeryModulus)
                       : Lift::fast(parts, from);
  };
  return extend(rescale(lazy(x), x[0].base(), base), base, wide_, lift);
}

// In P-over-Q, the product of the operands' overflows is a multiple of WR (KPZ, section 3.2).
std::pair<LazyParts, LazyParts> BfvProduct::raise(const std::vector<Poly>& a,
                                                  const std::vector<Poly>& b) const {
  const bool switches = method_ == Multiplication::kPOverQ;
  return {raise_through(a, switches ? auxiliary_ : working_),
          &a == &b && !switches ? nullptr : raise_through(b, working_)};
}

LazyParts BfvProduct::scale_down(LazyParts tensor) const {
  if (method_ == Multiplication::kPOverQ) return rescale(std::move(tensor), wide_, working_, t_);
  const bool behz = method_ == Multiplication::kBehz;
  return extend(rescale(std::move(tensor), wide_, auxiliary_, t_, behz ? Lift::fast : Lift::exact),
                auxiliary_, working_, behz ? Lift::shenoy_kumaresan : Lift::exact);
}

}  // namespace cyclotome::exact

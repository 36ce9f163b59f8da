#pragma once

#include "exact/parameters/parameters.hpp"
#include "ring/conversion.hpp"

namespace cyclotome::exact {

// The most products that one scaling may sum.
constexpr size_t kMaxProducts = size_t{1} << 20;

// Enough primes for any BFV product, and none for BGV. No key lives on them, so they do not count
// against the security limit.
std::vector<u64> auxiliary_primes(const Parameters& parameters);

// BFV's product round(t/W * a x b) modulo a working base W. The operands are extended to an
// auxiliary base R, multiplied modulo WR, and scaled back. The methods differ as follows.
//
//             raises a by      raises b by    scales by                      R is about
//   P-over-Q  R/Q, extension   extension      t/R, into W                    W
//   HPS       extension        extension      t/W into R, extension          t * n * W
//   BEHZ      Montgomery       Montgomery     floor, Shenoy-Kumaresan        t * n * W
//
// Raised products can be summed before they are scaled (KPZ, Appendix F).
class BfvProduct {
 public:
  // For a sum of `count` products. R is taken from the front of `auxiliary`.
  BfvProduct(const BfvOptions& options, u64 t, Base working, const Base& auxiliary, size_t count);

  // W and R.
  const Base& wide() const { return wide_; }
  // Operands for rlwe::tensor, modulo WR. The bases of a and b contain W, and a may be b itself.
  std::pair<LazyParts, LazyParts> raise(const std::vector<Poly>& a,
                                        const std::vector<Poly>& b) const;
  LazyParts scale_down(LazyParts tensor) const;

 private:
  LazyParts raise_through(const std::vector<Poly>& x, const Base& base) const;

  Multiplication method_;
  bool montgomery_;
  i64 t_;
  Base working_;
  Base auxiliary_;
  Base wide_;
};

}  // namespace cyclotome::exact

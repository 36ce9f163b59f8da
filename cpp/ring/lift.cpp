#include "ring/lift.hpp"

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

// weight * Q/q_i for each i, and last weight * Q.
std::vector<u64> cofactors(std::span<const u64> moduli, u64 weight, const Modulus& modulus) {
  std::vector<u64> products = {weight};
  for (const u64 q : moduli) products.push_back(modulus.multiply(products.back(), q));
  u64 later = 1;
  for (size_t i = moduli.size(); i-- > 0;) {
    products[i] = modulus.multiply(products[i], later);
    later = modulus.multiply(later, moduli[i]);
  }
  return products;
}

}  // namespace

Lift::Lift(const Base& base, const Source& source, Extension extension) : moduli_(base.values()) {
  require(base.size() > 0, "a lift needs a prime");
  std::vector<const u64*> rows;
  std::vector<double> reciprocals;
  for (size_t i = 0; i < base.size(); ++i) {
    const Modulus& q = base[i].modulus;
    rows_.push_back(source(base[i], q.inverse(cofactors(moduli_, 1, q)[i])));
    rows.push_back(rows_.back()->data());
    reciprocals.push_back(1 / static_cast<double>(q.value()));
  }
  if (extension == Extension::kApproximate) return;

  Row overflow(base.n(), secrecy());
  kernels::select(0, base.n())
      .rounded_sum(overflow.data(), rows.data(), reciprocals.data(), rows.size(), base.n());
  overflow_ = share(std::move(overflow));
}

Lift::Lift(const Row& integers, u64 limit) : moduli_{limit} {
  const size_t n = integers.size();
  Row residues(n, integers.secrecy());
  Row overflow(n, integers.secrecy());
  for (size_t i = 0; i < n; ++i) {
    const u64 negative = integers[i] >> 63;
    overflow[i] = negative;
    residues[i] = integers[i] + (limit & (0 - negative));
  }
  rows_.push_back(share(std::move(residues)));
  overflow_ = share(std::move(overflow));
}

void Lift::add_to(RowSum& sum, u64 weight) const {
  const std::vector<u64> weights = cofactors(moduli_, weight, sum.modulus());
  for (size_t i = 0; i < rows_.size(); ++i) sum.add(rows_[i]->data(), moduli_[i], weights[i]);
  if (overflow_) sum.add(overflow_->data(), rows_.size() + 1, sum.modulus().negate(weights.back()));
}

}  // namespace cyclotome

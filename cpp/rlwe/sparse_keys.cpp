#include "rlwe/sparse_keys.hpp"

#include "random/samplers.hpp"
#include "rlwe/operations.hpp"

namespace cyclotome::rlwe {

SparseKeys::SparseKeys(const Base& narrow, SharedGadget wide, const Secret& secret, size_t weight,
                       const PublicSeeds& seeds, Stream& stream)
    : narrow_(narrow.slice(0, 1), narrow.slice(1, 1), {}), wide_(std::move(wide)) {
  const size_t n = narrow.n();
  const Secret sparse(wide_->q() | narrow, sample_sparse(stream, n, weight));
  const Secret dense(narrow, secret.coefficients().copy());
  to_sparse_ = narrow_.make_key(dense.poly().rows(), sparse.poly(), seeds, stream);
  from_sparse_ = wide_->make_key(sparse.poly().rows(), secret.poly(), seeds, stream);
}

SparseKeys::SparseKeys(const Base& narrow, SharedGadget wide, const KeySource& read)
    : narrow_(narrow.slice(0, 1), narrow.slice(1, 1), {}),
      wide_(std::move(wide)),
      to_sparse_(read(narrow_, nullptr, Uniform::kHeld)),
      from_sparse_(read(*wide_, nullptr, Uniform::kHeld)) {}

void SparseKeys::for_each_key(const KeyVisitor& visit) const {
  visit(narrow_, to_sparse_);
  visit(*wide_, from_sparse_);
}

std::vector<Poly> SparseKeys::to_sparse(const std::vector<Poly>& parts) const {
  const Base& q = narrow_.q();
  const std::vector<Poly> dense = compute(rescale(lazy(parts), parts[0].base(), q), q);
  return switch_key(narrow_, to_sparse_, dense, Form::kCoefficients);
}

std::vector<Poly> SparseKeys::from_sparse(const LazyParts& parts) const {
  return switch_key(*wide_, from_sparse_, compute(parts, wide_->q()), Form::kEvaluations);
}

}  // namespace cyclotome::rlwe

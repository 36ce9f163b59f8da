#include "ring/base.hpp"

#include <algorithm>

#include "arith/primes.hpp"
#include "base/errors.hpp"

namespace cyclotome {

Prime::Prime(std::shared_ptr<const Ring> ring, u64 value) : modulus(value), ring_(std::move(ring)) {
  require(value % ring_->shape().prime_step == 1 && is_prime(value),
          "a transform needs a prime that is 1 modulo m");
}

// Threads may each build one, and the first is kept. A lock could be held across a fork.
const Transform& Prime::transform() const {
  const Transform* known = transform_;
  if (known != nullptr) return *known;
  std::unique_ptr<const Transform> built = ring_->transform(modulus);
  return transform_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
}

Base::Base(std::shared_ptr<const Ring> ring, std::span<const u64> primes) : ring_(std::move(ring)) {
  Primes made;
  for (const u64 prime : primes) {
    require(std::ranges::count(primes, prime) == 1, "the primes of a base differ");
    made.push_back(std::make_shared<const Prime>(ring_, prime));
  }
  primes_ = std::make_shared<const Primes>(std::move(made));
}

u64 Base::transforms_run() const {
  u64 count = 0;
  for (const auto& prime : *primes_) count += prime->transforms_run;
  return count;
}

std::vector<u64> Base::values() const {
  std::vector<u64> values;
  values.reserve(size());
  for (const auto& prime : *primes_) values.push_back(prime->value());
  return values;
}

std::optional<size_t> Base::find(const Prime& prime) const {
  for (size_t i = 0; i < size(); ++i) {
    if ((*this)[i].value() == prime.value()) return i;
  }
  return std::nullopt;
}

size_t Base::index(const Prime& prime) const {
  if (const std::optional<size_t> i = find(prime)) return *i;
  throw std::invalid_argument("the prime is not in the base");
}

Base Base::slice(size_t first, size_t count) const {
  return where([&](size_t i) { return i >= first && i - first < count; });
}

Base operator|(const Base& a, const Base& b) {
  require(a.ring().shape().m == b.ring().shape().m, "the bases belong to one ring");
  Base::Primes joined = *a.primes_;
  for (const auto& prime : *b.primes_) {
    if (!a.find(*prime)) joined.push_back(prime);
  }
  return {a, std::move(joined)};
}

Base operator&(const Base& a, const Base& b) {
  return a.where([&](size_t i) { return b.find(a[i]).has_value(); });
}

Base operator-(const Base& a, const Base& b) {
  return a.where([&](size_t i) { return !b.find(a[i]); });
}

}  // namespace cyclotome

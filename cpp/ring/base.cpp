#include "ring/base.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/threads.hpp"

namespace cyclotome {

Base::Base(std::shared_ptr<const Ring> ring, std::span<const u64> primes)
    : ring_(std::move(ring)), primes_(primes.size()) {
  for_each_row(size(), n(), [&](size_t i) {
    require(std::ranges::count(primes, primes[i]) == 1, "the primes of a base differ");
    primes_[i] = std::make_shared<const Prime>(*ring_, primes[i]);
  });
}

u64 Base::transforms_run() const {
  u64 count = 0;
  for (const auto& prime : primes_) count += prime->transforms_run;
  return count;
}

std::vector<u64> Base::values() const {
  std::vector<u64> values;
  values.reserve(size());
  for (const auto& prime : primes_) values.push_back(prime->value());
  return values;
}

std::optional<size_t> Base::find(const Prime& prime) const {
  for (size_t i = 0; i < size(); ++i) {
    if (primes_[i]->value() == prime.value()) return i;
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
  Base joined = a;
  for (const auto& prime : (b - a).primes_) joined.primes_.push_back(prime);
  return joined;
}

Base operator&(const Base& a, const Base& b) {
  return a.where([&](size_t i) { return b.find(a[i]).has_value(); });
}

Base operator-(const Base& a, const Base& b) {
  return a.where([&](size_t i) { return !b.find(a[i]); });
}

}  // namespace cyclotome

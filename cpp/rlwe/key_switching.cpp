#include "rlwe/key_switching.hpp"

#include "base/errors.hpp"

namespace cyclotome::rlwe {

std::vector<size_t> digit_sizes(size_t prime_count, size_t digit_count) {
  require(digit_count >= 1 && digit_count <= prime_count, "each digit needs a prime");
  std::vector<size_t> sizes(digit_count, prime_count / digit_count);
  for (size_t j = 0; j < prime_count % digit_count; ++j) ++sizes[j];
  return sizes;
}

Gadget::Gadget(const Base& q, Base p, size_t digit_count)
    : special_(std::move(p)), all_(q | special_) {
  require(all_.size() == q.size() + special_.size(), "no prime is in both Q and P");
  size_t first = 0;
  for (const size_t size : digit_sizes(q.size(), digit_count)) {
    groups_.push_back(q.slice(first, size));
    first += size;
  }
}

SwitchingKey Gadget::make_key(const Poly& old_secret, const Secret& secret, Stream& stream) const {
  SwitchingKey key;
  for (const Base& group : groups_) {
    const Pair zero = encrypt_zero(secret, all_, stream);
    const Sum loaded = zero[0] + (Ratio(special_.values(), {}) * old_secret);
    const Poly body(all_, Form::kEvaluations, [&](const Prime& prime) {
      const Sum& source = group.find(prime) ? loaded : zero[0];
      return source.row(prime, all_.n(), Form::kEvaluations, Secrecy::kPublic);
    });
    key.digits.push_back({body, zero[1].poly(all_)});
  }
  return key;
}

// 1. Decompose: lift c modulo each group of primes to a centred integer polynomial.
// 2. Inner product: multiply the digits into the key modulo QP.
// 3. Scale down by P, which divides the digits' share of the error.
Pair Gadget::switch_key(const Sum& c, const Base& base, const SwitchingKey& key) const {
  const Base wide = base | special_;
  const Pair raised = inner_product(c, decompose(c, base), key, wide);
  return {rescale(raised[0], wide, base), rescale(raised[1], wide, base)};
}

std::vector<Gadget::Digit> Gadget::decompose(const Sum& c, const Base& base) const {
  std::vector<Digit> digits;
  for (size_t j = 0; j < groups_.size(); ++j) {
    const Base present = groups_[j] & base;
    if (present.size() > 0) digits.push_back({j, present, c.lift(present)});
  }
  return digits;
}

// One prime at a time, so that the digits' rows meet the key while they are in the cache.
Pair Gadget::inner_product(const Sum& c, std::span<const Digit> digits, const SwitchingKey& key,
                           const Base& wide) {
  std::array<std::vector<SharedRow>, 2> sums;
  for (size_t i = 0; i < wide.size(); ++i) {
    const Prime& prime = wide[i];
    std::vector<SharedRow> owned;
    std::vector<const u64*> digit_rows;
    for (const Digit& digit : digits) {
      const Sum& source = digit.base.find(prime) ? c : digit.value;
      owned.push_back(source.row(prime, wide.n(), Form::kEvaluations, Secrecy::kPublic));
      digit_rows.push_back(owned.back()->data());
    }
    for (size_t part = 0; part < sums.size(); ++part) {
      std::vector<const u64*> key_rows;
      for (const Digit& digit : digits) {
        key_rows.push_back(key.digits.at(digit.index)[part].row(prime)->data());
      }
      sums[part].push_back(
          share(product_sum(prime, wide.n(), digit_rows, key_rows, Secrecy::kPublic)));
    }
  }
  return {Poly(wide, Form::kEvaluations, sums[0]), Poly(wide, Form::kEvaluations, sums[1])};
}

AutomorphismKey::AutomorphismKey(const Gadget& gadget, const Secret& secret, u64 k, Stream& stream)
    : sources(secret.poly().base().ring().automorphism(k)),
      key(gadget.make_key(permute(secret.poly(), sources), secret, stream)) {}

std::vector<Poly> relinearize(const Gadget& gadget, const SwitchingKey& key,
                              std::span<const Sum> parts, const Base& base) {
  require(parts.size() == 3, "relinearization takes three parts");
  const Pair switched = gadget.switch_key(parts[2], base, key);
  return compute(Pair{parts[0] + switched[0], parts[1] + switched[1]}, base);
}

std::vector<Poly> automorphism(const Gadget& gadget, const AutomorphismKey& key,
                               std::span<const Poly> parts) {
  require(parts.size() == 2, "an automorphism takes two parts");
  const Base& base = parts[0].base();
  const Pair switched = gadget.switch_key(permute(parts[1], key.sources), base, key.key);
  return compute(Pair{switched[0] + permute(parts[0], key.sources), switched[1]}, base);
}

}  // namespace cyclotome::rlwe

#include "rlwe/key_switching.hpp"

#include <array>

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

SwitchingKey Gadget::make_key(const RowAt& old_secret, const Secret& secret, Stream& stream) const {
  const Ratio p(special_.values(), {});
  SwitchingKey key;
  for (const Base& group : groups_) {
    const auto payload = [&](const Prime& prime) {
      return group.find(prime) ? LazyRows{p * LazyRow(prime, old_secret(prime))} : LazyRows{};
    };
    key.digits.push_back(compute(add(secret.encrypt_zero(stream), payload), all_));
  }
  return key;
}

// 1. Decompose: lift c modulo each group of primes to a centred integer polynomial.
// 2. Inner product: multiply the digits into the key modulo QP.
// 3. Scale down by P, which divides the digits' share of the error.
LazyParts Gadget::switch_key(const LazyParts& c, const Base& base, const SwitchingKey& key) const {
  return inner_product(decompose(c, base), key);
}

std::vector<Poly> Gadget::scale_down(LazyParts switched, LazyParts addend, const Base& from,
                                     const Base& to, i64 multiplier) const {
  const auto raised =
      [&, scaled = scale(std::move(addend), Ratio(special_.values(), {}))](const Prime& prime) {
        return from.find(prime) ? scaled(prime) : LazyRows{};
      };
  return compute(rescale(add(raised, std::move(switched)), from | special_, to, multiplier), to);
}

std::vector<Gadget::Digit> Gadget::decompose(const LazyParts& c, const Base& base) const {
  std::vector<Digit> digits;
  for (size_t j = 0; j < groups_.size(); ++j) {
    const Base present = groups_[j] & base;
    if (present.size() > 0) digits.push_back({j, extend(c, present, base | special_)});
  }
  return digits;
}

LazyParts Gadget::inner_product(std::vector<Digit> digits, const SwitchingKey& key) {
  return [digits = std::move(digits), &key](const Prime& prime) {
    std::vector<SharedRow> values;
    std::array<std::vector<SharedRow>, 2> key_rows;
    for (const Digit& digit : digits) {
      for (size_t part = 0; part < key_rows.size(); ++part) {
        key_rows[part].push_back(key.digits[digit.index][part].row(prime));
      }
      const kernels::Sequel sequel{key_rows[0].back()->data(), key_rows[1].back()->data(), true};
      values.push_back(digit.value(prime)[0].compute(Form::kEvaluations, sequel));
    }
    return product_sums(prime, {{values, key_rows[0]}, {values, key_rows[1]}});
  };
}

AutomorphismKey::AutomorphismKey(const Gadget& gadget, const Secret& secret, u64 k, Stream& stream)
    : sources(secret.poly().base().ring().automorphism(k)),
      key(gadget.make_key(
          [&](const Prime& prime) { return permute(*secret.poly().row(prime), sources); }, secret,
          stream)) {}

SwitchingKey make_relinearization_key(const Gadget& gadget, const Secret& secret, Stream& stream) {
  return gadget.make_key([&](const Prime& prime) { return secret.square(prime); }, secret, stream);
}

std::vector<Poly> relinearize(const Gadget& gadget, const SwitchingKey& key, LazyParts parts,
                              const Base& from, const Base& to, i64 multiplier) {
  // The decomposition runs the chain for the last part, and the first two wait here.
  std::vector<LazyRows> waiting(from.size());
  const auto last = [&](const Prime& prime) {
    LazyRows& rows = waiting[from.index(prime)] = parts(prime);
    require(rows.size() == 3, "relinearization takes three parts");
    LazyRows taken = {std::move(rows.back())};
    rows.pop_back();
    return taken;
  };
  LazyParts switched = gadget.switch_key(last, from, key);
  parts = nullptr;
  return gadget.scale_down(std::move(switched), hand_out(from, std::move(waiting)), from, to,
                           multiplier);
}

std::vector<Poly> automorphism(const Gadget& gadget, const AutomorphismKey& key,
                               std::span<const Poly> parts) {
  require(parts.size() == 2, "an automorphism takes two parts");
  const auto permuted = [&](const Poly& part) {
    return [&](const Prime& prime) {
      return LazyRows{{prime, permute(*part.row(prime), key.sources)}};
    };
  };
  const Base& base = parts[0].base();
  return gadget.scale_down(gadget.switch_key(permuted(parts[1]), base, key.key), permuted(parts[0]),
                           base, base);
}

}  // namespace cyclotome::rlwe

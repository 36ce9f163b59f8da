#include "rlwe/gadget.hpp"

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"

namespace cyclotome::rlwe {
namespace {

std::vector<Base> split(const Base& base, size_t count) {
  const std::vector<u64> values = base.values();
  std::vector<Base> groups;
  for (const auto run : split_evenly(values, count)) {
    groups.push_back(base.slice(run.data() - values.data(), run.size()));
  }
  return groups;
}

// Digits within one prime, for BV key switching (KPZ, Appendix B.2.1).
// Polynomials d_i whose sum of d_i * 2^(i * bits) is the centred row. A coefficient's digits are at
// most half the radix B in size, and negating it negates them. So they have mean 0, which the noise
// bound needs, and variance (B^2 + 2) / 12.
std::vector<LazyParts> radix_digits(const LazyRow& row, const Prime& prime, int bits) {
  const SharedRow residues = row.compute(Form::kCoefficients);
  const size_t n = residues->size();
  const Modulus q = prime.modulus;
  Row rest(n);
  std::ranges::transform(residues->words(), rest.integers().begin(),
                         [q](u64 residue) { return q.centre(residue); });

  const i64 half = i64{1} << (bits - 1);
  std::vector<LazyParts> digits;
  Row digit(n);
  for (size_t left = piece_count(q.value(), bits); left > 0; --left) {
    i64* const x = rest.integers().data();
    i64* const d = digit.integers().data();
    for (size_t i = 0; i < n; ++i) {
      const i64 higher = (x[i] + half - 1 - (x[i] >> 63)) >> bits;  // ties go towards 0
      d[i] = x[i] - (higher << bits);
      x[i] = higher;
    }
    digits.push_back(lazy(Lift(digit, half + 1)));
  }
  return digits;
}

// Computes each row at once, so that no later constant is folded into it: see GadgetShape::folded.
LazyParts unfold(LazyParts parts, Form form) {
  return [parts = std::move(parts), form](const Prime& prime) {
    LazyRows rows = parts(prime);
    for (LazyRow& row : rows) row = {prime, row.compute(form), form};
    return rows;
  };
}

std::vector<Lift> lift_unfolded(const LazyParts& parts, const Base& base) {
  return Lift::exact(unfold(parts, Form::kCoefficients), base);
}

// The sums of digit * key at one prime, for some parts of the key. The addend goes into the first.
LazyRows multiply_key(const Decomposition& decomposition, const SwitchingKey& key,
                      std::span<const size_t> parts, const Prime& prime, SharedRow addend) {
  std::vector<Products> sums(parts.size());
  for (Products& sum : sums) {
    sum.a.reserve(decomposition.digits.size());
    sum.b.reserve(decomposition.digits.size());
  }
  sums[0].addend = std::move(addend);
  for (const auto& [index, value] : decomposition.digits) {
    for (size_t i = 0; i < parts.size(); ++i) {
      sums[i].b.push_back(key.row(index, parts[i], prime));
    }
    const kernels::PrefetchHint hint{sums[0].b.back()->data(), sums[1].b.back()->data(), true};
    const SharedRow digit = value(prime)[0].compute(Form::kEvaluations, hint);
    for (Products& sum : sums) sum.a.push_back(digit);
  }
  return product_sums(prime, sums);
}

}  // namespace

SharedRow SwitchingKey::row(size_t digit, size_t i, const Prime& prime) const {
  const std::vector<Poly>& parts = digits[digit];
  return i < parts.size() ? parts[i].row(prime)
                          : expand_seed(seeds[digit], prime, parts[0].base().n());
}

Gadget::Gadget(Base q, Base p, const GadgetShape& shape, std::span<const u64> exact_primes)
    : q_(std::move(q)),
      special_(std::move(p)),
      shape_(shape),
      lifter_(shape.folded ? Lifter(Lift::exact) : lift_unfolded),
      exact_(q_.sibling(exact_primes)) {
  require((q_ & special_).size() == 0, "no prime is in both Q and P");
  require(shape.base_bits == 0 || (shape.digits == q_.size() && shape.key_digits == 0 &&
                                   shape.base_bits > 0 && shape.base_bits <= Modulus::kMaxBits),
          "a radix of up to 60 bits cuts single primes, in a single decomposition");
  size_t first = 0;
  for (Base& primes : split(q_, shape.digits)) {
    const size_t pieces = piece_count(primes[0].value(), shape.base_bits);
    groups_.push_back({std::move(primes), first, pieces});
    first += pieces;
  }
  if (shape.key_digits > 0) key_groups_ = split(q_ | special_, shape.key_digits);
}

Gadget Gadget::with_special(size_t count) const {
  Gadget smaller = *this;
  smaller.special_ = special_.slice(0, count);
  smaller.idle_ = (special_ - smaller.special_).values();
  return smaller;
}

LazyParts Gadget::times_at_q(LazyParts parts, const Ratio& weight) const {
  return [this, parts = std::move(parts), weight](const Prime& prime) {
    LazyRows rows = parts(prime);
    if (special_.find(prime)) return rows;
    const u64 residue = weight.modulo(prime.modulus);
    for (LazyRow& row : rows) row *= residue;
    return rows;
  };
}

LazyParts Gadget::payload(size_t j, RowAt old_secret) const {
  const Group& group = *std::ranges::find_if(
      groups_, [j](const Group& each) { return j < each.first_digit + each.pieces; });
  const Ratio place = folding() * Ratio(special_.values(), {}) *
                      (i64{1} << ((j - group.first_digit) * shape_.base_bits));
  return [&group, place, old_secret = std::move(old_secret)](const Prime& prime) {
    if (!group.primes.find(prime)) return LazyRows{};
    return LazyRows{place * LazyRow(prime, old_secret(prime))};
  };
}

LazyParts Gadget::folded(LazyParts parts) const { return times_at_q(std::move(parts), folding()); }

// A folded key is multiplied by 1/P modulo Q. Its part a is uniform either way, so only the error
// and the payload are scaled.
SwitchingKey Gadget::make_key(const RowAt& old_secret, const Poly& secret, const PublicSeeds& seeds,
                              Stream& stream, Uniform uniform, const Tick& tick) const {
  SwitchingKey key;
  for (size_t j = 0; j < digit_count(); ++j) {
    const LazyParts error = folded(sample_error(q_.ring(), stream));
    const Seed& seed = key.seeds.emplace_back(seeds(j));
    std::vector<Poly> parts =
        compute(encrypt_seeded(add(error, payload(j, old_secret)), secret, seed), key_base());
    if (!holds(uniform)) parts.pop_back();
    append(key, parts);
    if (tick) tick();
  }
  return key;
}

void Gadget::append(SwitchingKey& key, const std::vector<Poly>& parts) const {
  std::vector<Poly>& held = key.digits.emplace_back();
  if (key_groups_.empty()) held = parts;
  for (const Base& group : key_groups_) {
    std::ranges::move(compute(extend(lazy(parts), group, exact_), exact_),
                      std::back_inserter(held));
  }
}

Poly Gadget::stored_part(const SwitchingKey& key, size_t j, size_t part) const {
  if (key_groups_.empty()) return key.digits[j][part];
  std::vector<SharedRow> rows;
  for (size_t g = 0; g < key_groups_.size(); ++g) {
    const Base& group = key_groups_[g];
    const Poly own =
        compute(extend(lazy({key.digits[j][(2 * g) + part]}), exact_, group), group)[0];
    for (size_t i = 0; i < group.size(); ++i) rows.push_back(own.row(group[i]));
  }
  return {key_base(), std::move(rows)};
}

SeededPair Gadget::digit(const SwitchingKey& key, size_t j) const {
  return {stored_part(key, j, 0), key.seeds.at(j)};
}

std::vector<Poly> Gadget::digit_parts(const SwitchingKey& key, size_t j) const {
  return {stored_part(key, j, 0), stored_part(key, j, 1)};
}

SwitchingKey Gadget::assemble(const std::function<SeededPair()>& next_digit,
                              Uniform uniform) const {
  SwitchingKey key;
  while (key.digits.size() < digit_count()) {
    const SeededPair pair = next_digit();
    key.seeds.push_back(pair.seed);
    append(key, holds(uniform) ? pair.parts() : std::vector{pair.body});
  }
  return key;
}

SwitchingKey Gadget::assemble_parts(const std::function<std::vector<Poly>()>& next_digit) const {
  SwitchingKey key;
  while (key.digits.size() < digit_count()) append(key, next_digit());
  return key;
}

Decomposition Gadget::decompose(const LazyParts& given, const Base& base) const {
  const LazyParts c = scale(given, Ratio({}, idle_));
  const Base targets = working(base);
  std::vector<std::vector<LazyParts>> pieces(groups_.size());
  const auto lift_group = [&](size_t j) {
    const Base present = groups_[j].primes & base;
    if (present.size() == 0) return;
    pieces[j] = groups_[j].pieces == 1
                    ? std::vector{extend(c, present, targets, lifter_)}
                    : radix_digits(c(present[0])[0], present[0], shape_.base_bits);
  };
  // The lift of a long group is parallel in itself, so only short groups go to separate threads.
  if (groups_[0].primes.size() < Lift::kMinBatchPrimes) {
    for_each_row(groups_.size(), base.n(), lift_group);
  } else {
    for (size_t j = 0; j < groups_.size(); ++j) lift_group(j);
  }

  Decomposition decomposition{base, {}};
  for (size_t j = 0; j < groups_.size(); ++j) {
    for (size_t i = 0; i < pieces[j].size(); ++i) {
      decomposition.digits.push_back({groups_[j].first_digit + i, std::move(pieces[j][i])});
    }
  }
  return decomposition;
}

Decomposition Gadget::hoist(Decomposition decomposition) const {
  const Base targets = working(decomposition.base);
  auto rows = rows_by_part(targets, [&](size_t i) {
    LazyRows here;
    for (const auto& digit : decomposition.digits) here.push_back(digit.value(targets[i])[0]);
    return compute(std::move(here), Form::kEvaluations, true);
  });
  for (size_t j = 0; j < rows.size(); ++j) {
    decomposition.digits[j].value = lazy({Poly(targets, std::move(rows[j]))});
  }
  return decomposition;
}

LazyParts Gadget::inner_product(Decomposition decomposition, const SwitchingKey& key,
                                const Poly* body) const {
  const auto body_at = [body](const Prime& prime) {
    return body != nullptr && body->base().find(prime) ? body->row(prime) : nullptr;
  };
  const bool takes_body = shape_.folded && key_groups_.empty() && idle_.empty();
  LazyParts sums;
  if (key_groups_.empty()) {
    sums = [=, decomposition = std::move(decomposition), &key](const Prime& prime) {
      return multiply_key(decomposition, key, std::array<size_t, 2>{0, 1}, prime,
                          takes_body ? body_at(prime) : nullptr);
    };
  } else {
    sums = recompose(std::move(decomposition), key);
  }
  if (takes_body) return sums;
  sums =
      times_at_q(std::move(sums), shape_.folded ? Ratio(idle_, {}) : Ratio({}, special_.values()));
  return add(std::move(sums), [body_at](const Prime& prime) {
    const SharedRow row = body_at(prime);
    return row ? LazyRows{{prime, row}} : LazyRows{};
  });
}

// The sums for one key group are exact integers, so they reduce modulo the primes of that group.
LazyParts Gadget::recompose(Decomposition decomposition, const SwitchingKey& key) const {
  const Base all = decomposition.base | special_;
  std::vector<size_t> parts;
  for (size_t part = 0; part < 2 * key_groups_.size(); ++part) {
    if ((key_groups_[part / 2] & all).size() > 0) parts.push_back(part);
  }
  const std::vector<Lift> sums = lifter_(
      [&](const Prime& prime) { return multiply_key(decomposition, key, parts, prime, nullptr); },
      exact_);
  std::vector<LazyRows> rows(all.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Base group = key_groups_[parts[i] / 2] & all;
    LazyRows converted = sums[i].convert(group);
    for (size_t j = 0; j < group.size(); ++j) {
      rows[all.index(group[j])].push_back(std::move(converted[j]));
    }
  }
  return take_once(all, std::move(rows));
}

LazyParts Gadget::scale_down(LazyParts switched, LazyParts addend, const Base& from, const Base& to,
                             i64 multiplier) const {
  if (addend) {
    switched = add(std::move(switched), [this, addend = std::move(addend)](const Prime& prime) {
      return special_.find(prime) ? LazyRows{} : addend(prime);
    });
  }
  return rescale(times_at_q(std::move(switched), Ratio(special_.values(), {})), from | special_, to,
                 multiplier, lifter_);
}

}  // namespace cyclotome::rlwe

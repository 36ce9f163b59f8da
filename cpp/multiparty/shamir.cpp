#include "multiparty/shamir.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"

namespace cyclotome::multiparty {
namespace {

i64 point_of(size_t party) { return static_cast<i64>(party) + 1; }

// The parties at the distances from `first` to `last` after this one, in a circle.
std::vector<size_t> following(const Committee& committee, size_t party, size_t first, size_t last) {
  std::vector<size_t> parties;
  for (size_t step = first; step <= last; ++step)
    parties.push_back((party + step) % committee.parties());
  return parties;
}

// The value that a dealer and a receiver both draw from their pair key.
SharedRow drawn_value(const Cascade& pair, const Prime& prime, size_t n) {
  Row row(n, Secrecy::kSecret);
  Stream stream = pair.stream(prime.value());
  sample_uniform_densely(stream, prime.value(), row.words());
  return share(std::move(row));
}

Cascade for_dealer(const Committee& committee, const Seed& pair_key, size_t dealer) {
  return committee.derive(pair_key, Purpose::kShamir).add(dealer);
}

// For each target, the weights that give a polynomial's value there from its values at the points.
// No target is one of those, and all are from 0 to kMaxParties, which is below every prime.
std::vector<u64> lagrange_weights(const Modulus& q, std::span<const i64> points,
                                  std::span<const i64> targets) {
  const auto product_without = [&](i64 x, i64 left_out) {
    u64 product = 1;
    for (const i64 point : points) {
      if (point != left_out) product = q.multiply(product, q.reduce_signed(x - point));
    }
    return product;
  };
  std::vector<u64> denominators;
  for (const i64 point : points) denominators.push_back(q.inverse(product_without(point, point)));
  // The products of the differences before and after each point give the numerators.
  std::vector<u64> weights;
  for (const i64 x : targets) {
    u64 product = 1;
    for (size_t i = 0; i < points.size(); ++i) {
      weights.push_back(q.multiply(product, denominators[i]));
      product = q.multiply(product, q.reduce_signed(x - points[i]));
    }
    product = 1;
    auto weight = weights.rbegin();
    for (size_t i = points.size(); i-- > 0; ++weight) {
      *weight = q.multiply(*weight, product);
      product = q.multiply(product, q.reduce_signed(x - points[i]));
    }
  }
  return weights;
}

// A dealer's values for some parties that do not draw theirs.
std::vector<Poly> evaluate(const Committee& committee, size_t dealer, const Seed& own,
                           PairKeys pair_keys, std::span<const size_t> parties) {
  const Base& base = committee.share_base;
  const size_t n = base.n();
  const Poly secret = committee.secret(own, base).poly();
  std::vector<i64> points = {0};
  std::vector<Cascade> pairs;
  for (const size_t party : following(committee, dealer, 1, committee.threshold() - 1)) {
    points.push_back(point_of(party));
    pairs.push_back(for_dealer(committee, pair_keys[party], dealer));
  }
  std::vector<i64> targets(parties.size());
  std::ranges::transform(parties, targets.begin(), point_of);

  const auto values_at = [&](size_t i) {
    const Prime& prime = base[i];
    std::vector<SharedRow> known = {secret.row(prime)};
    for (const Cascade& pair : pairs) known.push_back(drawn_value(pair, prime, n));
    std::vector<const u64*> rows;
    for (const SharedRow& row : known) rows.push_back(row->data());
    const std::vector<u64> weights = lagrange_weights(prime.modulus, points, targets);
    std::vector<SharedRow> values;
    std::vector<kernels::Output> outputs;
    for (size_t j = 0; j < targets.size(); ++j) {
      const auto value = std::make_shared<Row>(n, Secrecy::kSecret);
      outputs.push_back(
          {value->data(), &weights[j * rows.size()], kernels::divisor(prime.modulus)});
      values.push_back(value);
    }
    kernels::select(prime.value(), n)
        .weighted_sums(outputs.data(), outputs.size(), rows.data(), rows.size(), n);
    return values;
  };
  std::vector<Poly> values;
  for (std::vector<SharedRow>& rows : rows_by_part(base, values_at))
    values.emplace_back(base, std::move(rows));
  return values;
}

}  // namespace

std::vector<size_t> receivers(const Committee& committee, size_t dealer) {
  return following(committee, dealer, committee.threshold(), committee.parties() - 1);
}

std::vector<size_t> dealers(const Committee& committee, size_t receiver) {
  return following(committee, receiver, 1, committee.parties() - committee.threshold());
}

std::vector<Poly> deal(const Committee& committee, size_t party, const Seed& own,
                       PairKeys pair_keys) {
  committee.check_member(party, pair_keys);
  const std::vector<size_t> parties = receivers(committee, party);
  if (parties.empty()) return {};
  return evaluate(committee, party, own, pair_keys, parties);
}

Poly collect(const Committee& committee, size_t party, const Seed& own, PairKeys pair_keys,
             std::span<const Message> dealt) {
  committee.check_member(party, pair_keys);
  require(std::ranges::equal(dealt, dealers(committee, party), {}, &Message::party),
          "a party collects a value from each of its dealers");
  const Base& base = committee.share_base;
  if (dealt.empty()) return committee.secret(own, base).poly();

  const Poly sent = MessageSum(dealt, poly_size(base), "Shamir share", Secrecy::kSecret).next(base);
  const Poly kept = evaluate(committee, party, own, pair_keys, std::array{party})[0];
  std::vector<Cascade> pairs;
  for (const size_t dealer : following(committee, party, dealt.size() + 1, committee.parties() - 1))
    pairs.push_back(for_dealer(committee, pair_keys[dealer], dealer));
  const auto sum_at = [&](const Prime& prime) {
    SharedRow sum = (sent.at(prime) + kept.at(prime)).compute();
    for (const Cascade& pair : pairs)
      sum = (LazyRow(prime, sum) + LazyRow(prime, drawn_value(pair, prime, base.n()))).compute();
    return sum;
  };
  return {base, sum_at};
}

// Lagrange's weight at 0.
Ratio weight_in(const Committee& committee, std::span<const size_t> quorum, size_t member) {
  if (committee.threshold() == committee.parties()) return 1;
  std::vector<u64> above;
  std::vector<u64> below;
  i64 sign = 1;
  for (const size_t other : quorum) {
    if (other == member) continue;
    const i64 distance = point_of(other) - point_of(member);
    above.push_back(static_cast<u64>(point_of(other)));
    below.push_back(static_cast<u64>(std::abs(distance)));
    if (distance < 0) sign = -sign;
  }
  return Ratio(std::move(above), std::move(below)) * sign;
}

}  // namespace cyclotome::multiparty

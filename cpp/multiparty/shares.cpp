#include "multiparty/shares.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"
#include "multiparty/shamir.hpp"
#include "random/samplers.hpp"
#include "rlwe/operations.hpp"

namespace cyclotome::multiparty {
namespace {

// Where the share of each target begins in a party's bytes, and last where they end.
std::vector<size_t> share_offsets(std::span<const Target> targets, bool has_reader) {
  std::vector<size_t> offsets = {0};
  for (const Target& target : targets)
    offsets.push_back(offsets.back() + ((has_reader ? 2 : 1) * poly_size(target.base)));
  return offsets;
}

}  // namespace

size_t share_size(std::span<const Target> targets, bool has_reader) {
  return share_offsets(targets, has_reader).back();
}

KeyHolder::KeyHolder(const Committee& committee, size_t party, const Seed& own, PairKeys pair_keys,
                     Poly key_share)
    : committee_(committee),
      party_(party),
      key_share_(std::move(key_share)),
      floods_(committee.derive(own, Purpose::kFlood)) {
  committee.check_member(party, pair_keys);
  for (const Seed& key : pair_keys) masks_.push_back(committee.derive(key, Purpose::kMask));
}

void KeyHolder::check_quorum(std::span<const size_t> quorum) const {
  const std::set members(quorum.begin(), quorum.end());
  require(members.size() == quorum.size() && members.size() >= committee_.threshold() &&
              members.contains(party_) && *members.rbegin() < committee_.parties(),
          "a quorum has at least the threshold of distinct parties, and this one among them");
}

// Each target and prime has a stream of its own.
LazyParts KeyHolder::masks(std::span<const Peer> peers, size_t position, const Base& base) {
  return [peers, position, base](const Prime& prime) {
    const size_t n = base.n();
    const u64 q = prime.value();
    const kernels::Table& table = kernels::select(q, n);
    Row sum(n, Secrecy::kSecret);
    Row mask(n, Secrecy::kSecret);
    std::ranges::fill(sum.words(), 0);
    for (const auto& [adds, key] : peers) {
      Stream stream = key.stream((position * kMaxPrimes) + base.index(prime));
      sample_uniform_densely(stream, q, mask.words());
      (adds ? table.add : table.subtract)(sum.data(), sum.data(), mask.data(), n, q);
    }
    return LazyRows{{prime, share(std::move(sum))}};
  };
}

void KeyHolder::write_share(std::span<const Target> targets, const Request& request,
                            Room out) const {
  check_quorum(request.quorum);
  const Ratio weight = weight_in(committee_, request.quorum, party_);
  const Cascade floods = Cascade(floods_).add_all(request.hash);
  std::vector<Peer> peers;
  for (const size_t other : request.quorum) {
    if (other != party_)
      peers.push_back({party_ < other, Cascade(masks_[other]).add_all(request.hash)});
  }

  const std::vector<size_t> offsets = share_offsets(targets, request.reader != nullptr);
  require(out.size() == offsets.back(), "a share fills its bytes");
  for_each_row(targets.size(), key_share_.base().n(), [&](size_t i) {
    const Base& base = targets[i].base;
    Stream stream = floods.stream(i);
    LazyParts parts = scale(rlwe::multiply(targets[i].part(1), key_share_.rows()), weight);
    parts = add(std::move(parts), rlwe::sample_flood(base.n(), targets[i].flood_width, stream));
    parts = add(std::move(parts), masks(peers, i, base));
    if (request.reader != nullptr)
      parts = add(std::move(parts), request.reader->encrypt_zero(base, base, stream));
    Room room = out.subspan(offsets[i]);
    for (const Poly& part : compute(parts, base)) put(part, room);
  });
}

std::vector<std::vector<Poly>> add_up_shares(std::span<const Target> targets,
                                             std::span<const Message> shares, bool has_reader) {
  const std::vector<size_t> offsets = share_offsets(targets, has_reader);
  const MessageSum all(shares, offsets.back(), "share");
  std::vector<std::vector<Poly>> sums(targets.size());
  parallel_for(targets.size(), [&](size_t i) {
    const Base& base = targets[i].base;
    MessageSum sum = all;
    sum.skip(offsets[i]);
    const Poly first = sum.next(base);
    const LazyParts zero = scale(lazy({first}), 0);
    sums[i] = {compute(add(targets[i].part(0), lazy({first})), base)[0],
               has_reader ? sum.next(base) : compute(zero, base)[0]};
  });
  return sums;
}

}  // namespace cyclotome::multiparty

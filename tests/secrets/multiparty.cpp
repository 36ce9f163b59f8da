// A party's parts of the joint keys, and its decryption shares.
//
// Masks and drawn Shamir shares come from rejection sampling, whose branches show only the words
// that it throws away. Memcheck cannot tell, so the pair keys stay defined. What comes from them is
// in secret rows all the same.
#include "checks.hpp"
#include "ckks/encoding/encoder.hpp"
#include "ckks/search/selection.hpp"
#include "exact/search/selection.hpp"
#include "multiparty/joint_keys.hpp"
#include "multiparty/schemes.hpp"
#include "multiparty/shamir.hpp"

namespace cyclotome::testing {
namespace {

using namespace multiparty;
using Buffer = std::vector<std::uint8_t>;

constexpr Sharing kSharing{3, 2};
constexpr std::array<Seed, 3> kPairKeys = {{{1}, {2}, {3}}};

Seed tainted_seed() {
  const Seed seed = {9, 10, 11, 12};
  taint(seed);
  return seed;
}

bool is_tainted(const Buffer& bytes) {
  std::uint8_t undefined_bits = 0;
  return VALGRIND_GET_VBITS(&bytes.back(), &undefined_bits, 1) == 1 && undefined_bits != 0;
}

bool is_secret(const Poly& poly) {
  const Row& row = *poly.row(poly.base()[0]);
  return testing::is_tainted(row) && row.secrecy() == Secrecy::kSecret;
}

template <class Tables>
Committee committee_of(const std::shared_ptr<const Tables>& tables) {
  return {tables, kSharing, kPublicSeed, tables->public_base(), share_base(*tables), {5}};
}

bool generates(const Committee& committee) {
  const Seed own = tainted_seed();
  Buffer first(public_part_size(committee));
  write_public_part(committee, own, first);
  if (!is_tainted(first)) return false;
  VALGRIND_MAKE_MEM_DEFINED(first.data(), first.size());  // as it is published
  Buffer second(evaluation_part_size(committee));
  write_evaluation_part(committee, own, std::vector<Message>(3, {0, first}), second, {});
  return is_tainted(second);
}

// The check that a dealt residue is in range branches on it, so those stay defined.
Poly key_share(const Committee& committee) {
  const Buffer dealt(poly_size(committee.share_base));
  return collect(committee, 0, tainted_seed(), kPairKeys, std::array{Message{1, dealt}});
}

bool deals(const Committee& committee) {
  return is_secret(deal(committee, 0, tainted_seed(), kPairKeys).at(0)) &&
         is_secret(key_share(committee));
}

bool shares(const Committee& committee, const Target& target, const rlwe::PublicKey& reader) {
  const KeyHolder holder(committee, 0, tainted_seed(), kPairKeys, key_share(committee));
  return std::ranges::all_of(std::array{false, true}, [&](bool has_reader) {
    Buffer share(share_size({&target, 1}, has_reader));
    holder.write_share({&target, 1}, {kPublicSeed, {0, 2}, has_reader ? &reader : nullptr}, share);
    return is_tainted(share);
  });
}

// What is published is tainted too, and is not wiped. So this takes the steps that publish nothing.
bool wipes(const Committee& committee) {
  taint(Row(kDegree).words());
  return pool_is_tainted(kDegree) && deals(committee) && !pool_is_tainted(kDegree);
}

bool passes(const std::string& name, const Committee& committee, const Target& target,
            const rlwe::PublicKey& reader) {
  bool passed = check(name + ", joint keys", [&] { return generates(committee); });
  passed &= check(name + ", Shamir shares", [&] { return deals(committee); });
  passed &= check(name + ", decryption shares", [&] { return shares(committee, target, reader); });
  passed &= check(name + ", wiping", [&] { return wipes(committee); });
  return passed;
}

// Shares take only the ring and the primes of their target, so an ordinary key pair can make it.
bool bfv_passes() {
  exact::Options options;
  options.t = 65537;
  options.circuit.depth = 1;
  options.ring.n = kDegree;
  options.moduli.security.reset();
  options.sharing = kSharing;
  const exact::SecretKey key(exact::choose_parameters(options), kPublicSeed);
  const exact::Context context = key.make_context();
  const auto message = key.tables()->encoder().encode(std::array<i64, 1>{1}, exact::Domain::kSlots);
  const Target target = plan_share(*key.tables(), key.encrypt(*message), false).target;
  return passes("BFV", committee_of(key.tables()), target, context.keys.public_key());
}

bool joint_ckks_passes() {
  ckks::Options options;
  options.depth = 1;
  options.n = kDegree;
  options.moduli.security.reset();
  options.sharing = kSharing;
  const ckks::SecretKey key(ckks::choose_parameters(options), kPublicSeed);
  const ckks::Context context = key.make_context(std::nullopt);
  const auto message = ckks::Encoder(kDegree).encode(std::array{0.5}, 1);
  const Target target = plan_share(*key.tables(), key.encrypt(*message), false).target;
  return passes("CKKS", committee_of(key.tables()), target, context.keys->public_key());
}

}  // namespace

bool several_parties_pass() {
  const bool bfv = bfv_passes();
  return joint_ckks_passes() && bfv;
}

}  // namespace cyclotome::testing

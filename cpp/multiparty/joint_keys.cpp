#include "multiparty/joint_keys.hpp"

#include "base/errors.hpp"

namespace cyclotome::multiparty {
namespace {

// Its parts a are public, and a key of zeros serves for those.
constexpr Seed kNoKey{};

Seed public_key_seed(const Committee& committee) {
  return committee.derive(kNoKey, Purpose::kPublicKey).stream().seed();
}

// For the key of X -> X^k in one set of keys.
Cascade for_automorphism(const Committee& committee, const Seed& key, size_t set, u64 k) {
  return committee.derive(key, Purpose::kAutomorphism).add(set).add(k);
}

rlwe::PublicSeeds automorphism_seeds(const Committee& committee, size_t set, u64 k) {
  return [cascade = for_automorphism(committee, kNoKey, set, k)](size_t j) {
    return cascade.stream(j).seed();
  };
}

// The first part of the public key, modulo QP.
Poly add_up_public_parts(const Committee& committee, std::span<const Message> parts) {
  require(parts.size() == committee.parties(), "each party has a part of the public key");
  return MessageSum(parts, public_part_size(committee), "part of the public key")
      .next(committee.key_base());
}

// Under two public keys, the same randomness would give the secret away.
Stream stream_for_public_key(const Committee& committee, const Seed& own, const Poly& body) {
  Row key(std::tuple_size_v<Seed>, Secrecy::kSecret);
  committee.derive(own, Purpose::kRelinearization).stream().fill(key.words());
  std::vector<SharedRow> rows;
  for (size_t i = 0; i < body.base().size(); ++i) rows.push_back(body.row(body.base()[i]));
  return Prf(key.words(), body.base().n()).stream({}, rows);
}

void put_relinearization(const rlwe::Gadget& gadget, const rlwe::PublicKey& public_key,
                         const rlwe::Secret& secret, Stream& stream, Room& out, const Tick& tick) {
  const Base base = gadget.key_base();
  for (size_t j = 0; j < gadget.digit_count(); ++j) {
    const auto in_second_part =
        [&, payload = gadget.payload(j, secret.poly().rows())](const Prime& prime) {
          LazyRows rows = payload(prime);
          rows.insert(rows.begin(), LazyRow(prime, base.n()));
          return rows;
        };
    const LazyParts zero = gadget.folded(public_key.encrypt_zero(base, base, stream));
    for (const Poly& part : compute(add(zero, in_second_part), base)) put(part, out);
    if (tick) tick();
  }
}

}  // namespace

size_t public_part_size(const Committee& committee) { return poly_size(committee.key_base()); }

void write_public_part(const Committee& committee, const Seed& own, Room out) {
  const Base base = committee.key_base();
  Stream errors = committee.derive(own, Purpose::kPublicKey).stream();
  const LazyParts zero =
      committee.secret(own, base).encrypt_zero(public_key_seed(committee), errors);
  put(compute(zero, base)[0], out);
}

size_t evaluation_part_size(const Committee& committee) {
  size_t size = 0;
  for (const rlwe::SharedGadget& gadget : committee.tables->gadgets()) {
    size +=
        (2 + committee.exponents.size()) * gadget->digit_count() * poly_size(gadget->key_base());
  }
  return size;
}

void write_evaluation_part(const Committee& committee, const Seed& own,
                           std::span<const Message> public_parts, Room out, const Tick& tick) {
  const Poly body = add_up_public_parts(committee, public_parts);
  const rlwe::PublicKey public_key({body, public_key_seed(committee)});
  const rlwe::Secret secret = committee.secret(own, committee.key_base());
  Stream stream = stream_for_public_key(committee, own, body);
  const std::vector<rlwe::SharedGadget>& gadgets = committee.tables->gadgets();
  for (size_t set = 0; set < gadgets.size(); ++set) {
    const rlwe::Gadget& gadget = *gadgets[set];
    put_relinearization(gadget, public_key, secret, stream, out, tick);
    for (const u64 k : committee.exponents) {
      const Permutation sources = committee.tables->ring()->automorphism(k);
      Stream errors = for_automorphism(committee, own, set, k).stream();
      const rlwe::SwitchingKey key =
          rlwe::generate_key(gadget, secret, &sources, automorphism_seeds(committee, set, k),
                             errors, rlwe::Uniform::kFromSeed, tick);
      for (size_t j = 0; j < gadget.digit_count(); ++j) put(gadget.digit(key, j).body, out);
    }
  }
}

rlwe::KeyStore add_up_keys(const Committee& committee, std::span<const Message> public_parts,
                           std::span<const Message> evaluation_parts) {
  const Poly body(committee.public_base, add_up_public_parts(committee, public_parts).rows());
  rlwe::PublicKey public_key({body, public_key_seed(committee)});
  if (evaluation_parts.empty()) return rlwe::KeyStore(std::move(public_key));

  require(evaluation_parts.size() == committee.parties(), "each party has a part of every key");
  MessageSum sum(evaluation_parts, evaluation_part_size(committee), "part of the evaluation keys");
  // The store asks for each set's relinearization key, and then for its automorphisms in order.
  size_t sets = 0;
  auto next_exponent = committee.exponents.begin();
  const auto add_up = [&](const rlwe::Gadget& gadget, const Permutation* sources,
                          rlwe::Uniform uniform) {
    const Base base = gadget.key_base();
    if (sources == nullptr) {
      ++sets;
      next_exponent = committee.exponents.begin();
      return gadget.assemble_parts([&] { return std::vector{sum.next(base), sum.next(base)}; });
    }
    const rlwe::PublicSeeds seeds = automorphism_seeds(committee, sets - 1, *next_exponent++);
    size_t j = 0;
    return gadget.assemble([&] { return rlwe::SeededPair{sum.next(base), seeds(j++)}; }, uniform);
  };
  rlwe::Exponents exponents(std::in_place);
  for (const u64 k : committee.exponents) exponents->emplace(k, rlwe::Uniform::kHeld);
  return {std::move(public_key), committee.tables->gadgets(), exponents, add_up};
}

}  // namespace cyclotome::multiparty

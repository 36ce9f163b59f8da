// Decryption shares, and their sum.
//
// A member's share of (c0, c1) is w * k * c1 + flood + masks, for its key share k and its weight w
// in the quorum. For each other member it adds or subtracts a uniform mask that both draw from
// their pair key and the request. So a share alone is uniform, and only the sum of one request's
// shares gives c1 * s plus the floods. Towards a reader, a share also has an encryption of zero
// under the reader's key, and so two parts.
#pragma once

#include "multiparty/committee.hpp"
#include "multiparty/messages.hpp"

namespace cyclotome::multiparty {

// A ciphertext as its shares are made, whatever its scheme.
struct Target {
  std::vector<Poly> parts;
  Base from;           // the primes of the parts that are read
  Base base;           // of the shares, to which those are switched
  size_t flood_width;  // a flood's coefficients are uniform over 2^width integers

  LazyParts part(size_t i) const { return rescale(lazy({parts[i]}), from, base); }
};

struct Request {
  // Of the committee, all targets, the quorum and the reader. Shares that differ in any of those
  // must never have the same.
  Seed hash;
  std::vector<size_t> quorum;
  const rlwe::PublicKey* reader;  // or null
};

// The bytes of one party's share of these targets.
size_t share_size(std::span<const Target> targets, bool has_reader);

// A party's share of the joint secret, with the keys of its floods and masks. It is immutable, and
// safe to share between threads.
class KeyHolder {
 public:
  KeyHolder(const Committee& committee, size_t party, const Seed& own, PairKeys pair_keys,
            Poly key_share);

  void write_share(std::span<const Target> targets, const Request& request, Room out) const;

 private:
  // A member of the quorum, and the key of the masks that this party has in common with it.
  struct Peer {
    bool adds;
    Cascade masks;
  };

  void check_quorum(std::span<const size_t> quorum) const;
  static LazyParts masks(std::span<const Peer> peers, size_t position, const Base& base);

  Committee committee_;
  size_t party_;
  Poly key_share_;
  Cascade floods_;
  std::vector<Cascade> masks_;  // by party
};

// For each target, two parts modulo its base whose phase is the target's, plus the floods. That is
// under the reader's secret or, with no reader, under any: the second part is then 0.
std::vector<std::vector<Poly>> add_up_shares(std::span<const Target> targets,
                                             std::span<const Message> shares, bool has_reader);

}  // namespace cyclotome::multiparty

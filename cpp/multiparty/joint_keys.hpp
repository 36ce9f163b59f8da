// The joint public keys, from two messages of each party.
//
// 1. Party i publishes e_i - a * s_i, for an a from the common seed. The sum is the public key.
// 2. It publishes its automorphism keys for s_i, again with each a from the common seed, so that
//    they add up too. For each digit of the relinearization key it encrypts zero under the public
//    key, and adds its term of the payload to the second part, which decryption multiplies by s.
//    The sum then encrypts the payload for s * s.
#pragma once

#include "multiparty/committee.hpp"
#include "multiparty/messages.hpp"

namespace cyclotome::multiparty {

size_t public_part_size(const Committee& committee);
void write_public_part(const Committee& committee, const Seed& own, Room out);

// `public_parts` has one message from each party, here and below. `tick` counts the digits.
size_t evaluation_part_size(const Committee& committee);
void write_evaluation_part(const Committee& committee, const Seed& own,
                           std::span<const Message> public_parts, Room out, const Tick& tick);

// Without evaluation parts, the keys only encrypt.
rlwe::KeyStore add_up_keys(const Committee& committee, std::span<const Message> public_parts,
                           std::span<const Message> evaluation_parts);

}  // namespace cyclotome::multiparty

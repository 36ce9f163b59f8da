// Shamir sharing of the parties' secrets, so that any t of N decrypt (Mouchet, Bertrand and Hubaux,
// ePrint 2022/780).
//
// Party i takes a polynomial of degree t - 1 whose value at 0 is its secret, and party j gets the
// value at j + 1. The sum of what j gets is its key share. The t - 1 parties after i, in a circle,
// draw their values from their pair keys with i. That fixes the polynomial, so only N - t values
// are sent. With t = N a party's key share is just its own secret.
#pragma once

#include "multiparty/committee.hpp"
#include "multiparty/messages.hpp"

namespace cyclotome::multiparty {

// Those to whom a party sends a value, and those from whom it gets one.
std::vector<size_t> receivers(const Committee& committee, size_t dealer);
std::vector<size_t> dealers(const Committee& committee, size_t receiver);

// The value for each of a party's receivers, modulo the committee's share base. They are secret.
std::vector<Poly> deal(const Committee& committee, size_t party, const Seed& own,
                       PairKeys pair_keys);

// A party's key share, given a message from each of its dealers in order.
Poly collect(const Committee& committee, size_t party, const Seed& own, PairKeys pair_keys,
             std::span<const Message> dealt);

// The weight of a member's key share in the joint secret, for a quorum of distinct parties.
Ratio weight_in(const Committee& committee, std::span<const size_t> quorum, size_t member);

}  // namespace cyclotome::multiparty

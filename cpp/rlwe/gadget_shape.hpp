// The shape of a gadget decomposition. The noise and cost models need it without any tables.
#pragma once

#include <span>
#include <vector>

#include "ring/ring.hpp"

namespace cyclotome::rlwe {

// Hybrid key switching has `digits` groups of ciphertext primes, and special primes. GHS is the
// case of one group, and BV that of a group for each prime and no special prime.
struct GadgetShape {
  size_t digits = 1;
  // If not 0, each group is one prime, whose residues are cut further into digits of this size.
  int base_bits = 0;
  // If not 0, the key is decomposed too, into this many groups of QP (MG, sections 2.8 and 4).
  size_t key_digits = 0;
  // Whether constants such as 1/P are merged into the key and the transforms (MG, section 3.3).
  // False is only for measuring that gain.
  bool folded = true;
};

// Splits the primes into `count` consecutive groups, as evenly as possible, the longer ones first.
std::vector<std::span<const u64>> split_evenly(std::span<const u64> primes, size_t count);

// The number of radix digits of a residue modulo this prime.
size_t piece_count(u64 prime, int base_bits);

// For a double decomposition: log2 of a modulus E that holds the sums of digit * key digit as
// integers, with a factor of 4 to spare.
double exact_bits(const RingShape& ring, std::span<const u64> q, std::span<const u64> p,
                  const GadgetShape& shape);

}  // namespace cyclotome::rlwe

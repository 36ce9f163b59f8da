#pragma once

#include "exact/parameters/parameters.hpp"
#include "exact/search/worst_circuit.hpp"
#include "model/security.hpp"

namespace cyclotome::exact {

// The search for the primes and the method of key switching within one ring, with QP of at most
// `limit` bits. It tries a few shapes of chain with a few digit counts, and keeps the cheapest.
class RingSearch {
 public:
  struct Candidate {
    Parameters parameters;
    u64 cost;
    double key_switch;  // the bound on the noise that a key switch adds
    i64 held_depth;     // the depth that the primes support
    bool suffices;      // whether that is enough or, with no depth asked for, encryption works
  };

  // The options must outlive it.
  RingSearch(const Options& options, const RingShape& ring, int limit);

  // The cheapest candidate that suffices, and among equals the one with the smallest Q.
  std::optional<Candidate> best();
  // Parameters with about the smallest QP, whether or not they suffice.
  std::optional<Candidate> smallest();

 private:
  struct Method {
    size_t max_digits;
    bool special;
    int base_bits;
  };

  bool wants_bv() const;
  std::vector<ChainShape> chain_shapes() const;
  void consider(std::optional<Candidate> candidate);
  void try_hybrid(ChainShape shape);
  void try_bv(ChainShape shape);
  // The parameters for one method and shape. `first_chain` may give the first iteration's chain.
  std::optional<Candidate> fit(Method method, ChainShape shape,
                               std::optional<Chain> first_chain = {});
  void check_given_primes(Candidate& candidate, ChainShape shape) const;
  std::optional<Chain> make_chain(const NoiseAssumptions& assumed, ChainShape shape);
  std::vector<u64> special_primes(std::span<const u64> q, double log_digit);
  void choose_key_digits(Candidate& candidate) const;

  const Options& options_;
  RingShape ring_;
  int limit_;
  Bounds bounds_;
  PrimeSupply supply_;
  std::optional<Candidate> best_;
};

}  // namespace cyclotome::exact

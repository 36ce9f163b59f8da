// The search for primes and a method of key switching, within one ring.
#pragma once

#include <optional>

#include "scheme/sizing.hpp"

namespace cyclotome {

constexpr int kNoLimit = 2 * kMaxPrimes * Modulus::kMaxBits;

// The bits of QP, which the security table limits.
int total_bits(const Parameters& parameters);

class RingSearch {
 public:
  struct Found {
    Parameters parameters;
    u64 cost;
    double key_switch;  // the bound on what one adds
    i64 held_depth;     // by given primes
    bool suffices;      // whether those hold the depth, or a fresh ciphertext if there is none
  };

  // The options must outlive it.
  RingSearch(const Options& options, const RingShape& ring, int limit);

  // The cheapest that suffices, and among equals the smallest Q.
  std::optional<Found> best();
  // Parameters with about the smallest QP, whether or not they suffice.
  std::optional<Found> leanest();

 private:
  struct Method {
    size_t most_digits;
    bool special;
    int base_bits;
  };

  bool wants_bv() const;
  std::vector<Cut> cuts() const;
  void consider(std::optional<Found> found);
  void try_hybrid(Cut cut);
  void try_bv(Cut cut);
  // `least` may give the chain for the least noise, which every method starts from.
  std::optional<Found> fit(Method method, Cut cut, std::optional<Chain> least = {});
  void judge_given(Found& found, Cut cut) const;
  std::optional<Chain> make_chain(const Assumptions& assumed, Cut cut);
  std::vector<u64> special_primes(std::span<const u64> q, double log_digit);
  void price(Found& found) const;

  const Options& options_;
  RingShape ring_;
  int limit_;
  Bounds bounds_;
  PrimeSupply supply_;
  std::optional<Found> best_;
};

}  // namespace cyclotome

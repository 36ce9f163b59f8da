#pragma once

#include <complex>
#include <span>

#include "ckks/encoding/plaintext.hpp"

namespace cyclotome::ckks {

// Makes plaintexts for X^n + 1. Slot j of a polynomial a is a(z^(5^j)), for z = exp(i * pi / n) and
// j < n/2. So X -> X^(5^k) moves slot j + k to j, X -> X^(2n - 1) conjugates every slot, and
// X^(n/2) is i in every slot.
class Encoder {
 public:
  explicit Encoder(size_t n);

  size_t n() const { return n_; }
  // One period of the slots, whose length is a power of two up to n/2. `magnitude` is a public
  // bound on their absolute values. Anything else is an EncodingError.
  std::unique_ptr<Plaintext> encode(std::span<const double> values, double magnitude) const;
  std::unique_ptr<Plaintext> encode(std::span<const std::complex<double>> values,
                                    double magnitude) const;

 private:
  size_t n_;
};

}  // namespace cyclotome::ckks

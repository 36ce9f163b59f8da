// Arithmetic modulo q up to 2^60 in vectors of words, from products of their 32-bit halves.
//
// All code in this folder is part of templates, whose argument Isa is private to each instruction
// set's file, so no two sets share any. It has:
//
//   Words                       a vector of u64
//   multiply_halves(a, b)       the products of the low halves
//   add_products(a, b, c, d)    a * b + c * d modulo 2^64
//   fold(a, bound)              from [0, 2 * bound) to [0, bound), for a bound of at most 2^62
#pragma once

#include "kernels/table.hpp"

namespace cyclotome::kernels::wide {

template <class Isa>
struct Lanes : Isa {
  using typename Isa::Words;
  static constexpr size_t kLanes = sizeof(Words) / sizeof(u64);

  // A Multiplier in each lane.
  struct Multipliers {
    Words values;
    Words quotients;
  };

  [[gnu::always_inline]] static Words load(const u64* from) {
    Words a;
    __builtin_memcpy(&a, from, sizeof a);
    return a;
  }
  [[gnu::always_inline]] static void store(u64* to, Words a) { __builtin_memcpy(to, &a, sizeof a); }
  [[gnu::always_inline]] static Words splat(u64 a) { return Words{} + a; }
  [[gnu::always_inline]] static Multipliers splat(Multiplier w) {
    return {splat(w.value), splat(w.quotient)};
  }

  // Lane i is lane Source(i) of x and then y. The compiler finds the shuffle that does this.
  template <auto Source, size_t... Lane>
  [[gnu::always_inline]] static Words pick(Words x, Words y) {
    if constexpr (sizeof...(Lane) < kLanes) {
      return pick<Source, Lane..., sizeof...(Lane)>(x, y);
    } else {
      return Words{(Source(Lane) < kLanes ? x : y)[Source(Lane) % kLanes]...};
    }
  }

  class Field {
   public:
    explicit Field(u64 q) : q_(splat(q)), minus_q_(-q_), four_q_(4 * q_) {}

    Words four_q() const { return four_q_; }

    // Any word times w, into [0, 4q). Shoup's estimate of the quotient is short by at most 1. This
    // one leaves out the carries from the low halves, and so is short by up to 2 more.
    [[gnu::always_inline]] Words multiply(Words a, const Multipliers& w) const {
      const Words a_high = a >> 32;
      const Words w_high = w.quotients >> 32;
      const Words quotient = Isa::multiply_halves(a_high, w_high) +
                             (Isa::multiply_halves(a_high, w.quotients) >> 32) +
                             (Isa::multiply_halves(a, w_high) >> 32);
      return Isa::add_products(a, w.values, quotient, minus_q_);
    }

    // From [0, 8q) to [0, 4q), and from there to [0, q).
    [[gnu::always_inline]] Words narrow(Words a) const { return Isa::fold(a, four_q_); }
    [[gnu::always_inline]] Words residue(Words a) const {
      return Isa::fold(Isa::fold(a, q_ + q_), q_);
    }

   private:
    Words q_;
    Words minus_q_;
    Words four_q_;
  };
};

}  // namespace cyclotome::kernels::wide

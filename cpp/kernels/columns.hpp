// Short transforms of many columns at once, for any set's arithmetic.
//
// A tile of columns, one in each lane, is copied to the first-level cache, goes through all the
// passes there, and is written out transposed. All code here is part of one template, whose
// argument is private to each set's file, so no two sets share any.
#pragma once

#include "kernels/table.hpp"

namespace cyclotome::kernels {

template <class Arithmetic>
class ColumnKernel {
 public:
  static void run(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
                  u64* scratch) {
    const Arithmetic math(q);
    for (size_t next = 0; next < job.count; next += kLanes) {
      const size_t first = within(next, job.count);
      auto* tile = reinterpret_cast<Vector*>(scratch);
      Vector* spare = tile + job.length;
      read(math, tile, in + first, job);
      Lookahead ahead{reinterpret_cast<std::uintptr_t>(in + first) + kLineBytes, job.length,
                      job.count * sizeof(u64)};
      for (const Pass* pass = job.passes; pass < job.passes + job.pass_count; ++pass) {
        if (pass->kind == Pass::Kind::kMatrix) {
          multiply(math, spare, tile, *pass, ahead);
          Vector* const result = spare;
          spare = tile;
          tile = result;
        } else {
          apply(math, tile, *pass);
        }
      }
      if (scale != nullptr) {
        const Twiddle w = math.twiddle(*scale);
        for (size_t i = 0; i < job.length; ++i) tile[i] = math.product(tile[i], w);
      }
      write(math, out + (first * job.length), tile, job);
    }
  }

 private:
  using Vector = Arithmetic::Vector;
  using Twiddle = Arithmetic::Twiddle;
  using Sum = Arithmetic::Sum;
  static constexpr size_t kLanes = Arithmetic::kLanes;
  static constexpr size_t kLineBytes = 64;
  static constexpr size_t kGroup = 4;  // of a matrix's rows, which share their loads

  // Prefetches the next tile's cache lines, whose stride defeats the hardware prefetcher, a few at
  // a time between the multiplications.
  struct Lookahead {
    std::uintptr_t address;
    size_t left;
    size_t stride;

    void fetch() {
      if (left == 0) return;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer past the row would be undefined
      __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
      address += stride;
      --left;
    }
  };

  // If the last vector would pass the end of the row, it overlaps the previous one instead.
  static size_t within(size_t first, size_t size) {
    return size >= kLanes && first + kLanes > size ? size - kLanes : first;
  }

  static void read(const Arithmetic& math, Vector* tile, const u64* in, const Columns& job) {
    const size_t count = job.count;
    const u32* const reads = job.reads;
    for (size_t i = 0, length = job.length; i < length; ++i) {
      const u64* from = in + (reads[i] * count);
      if (count < kLanes) {
        auto* const padded = reinterpret_cast<u64*>(tile + i);
        for (size_t lane = 0; lane < kLanes; ++lane) padded[lane] = lane < count ? from[lane] : 0;
        from = padded;
      }
      tile[i] = math.read(from);
    }
  }

  static void write(const Arithmetic math, u64* out, const Vector* tile, const Columns& job) {
    const size_t length = job.length;
    const size_t rows = job.count < kLanes ? job.count : kLanes;
    const u32* const writes = job.writes;
    if (length < kLanes || rows < kLanes) {
      for (size_t i = 0; i < length; ++i) {
        u64 words[kLanes];
        Arithmetic::store(words, math.residue(tile[writes[i]]));
        for (size_t row = 0; row < rows; ++row) out[(row * length) + i] = words[row];
      }
      return;
    }
    for (size_t next = 0; next < length; next += kLanes) {
      const size_t first = within(next, length);
      Vector square[kLanes];
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes; ++i) square[i] = math.residue(tile[writes[first + i]]);
      Arithmetic::transpose(square);
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes; ++i) Arithmetic::store(out + (i * length) + first, square[i]);
    }
  }

  static void apply(const Arithmetic& math, Vector* tile, const Pass& pass) {
    if (pass.kind == Pass::Kind::kRebase) {
      rebase(math, tile, pass);
    } else if (pass.kind == Pass::Kind::kSplit) {
      pass.layers == 1 ? butterflies<true, 2>(math, tile, pass)
                       : butterflies<true, 4>(math, tile, pass);
    } else {
      pass.layers == 1 ? butterflies<false, 2>(math, tile, pass)
                       : butterflies<false, 4>(math, tile, pass);
    }
  }

  static void rebase(const Arithmetic math, Vector* tile, const Pass pass) {
    for (size_t line = 0; line < pass.outer; ++line, tile += pass.size * pass.inner) {
      for (Vector* x = tile; x < tile + pass.inner; ++x) {
        Vector& middle = x[pass.size / 2 * pass.inner];
        const Vector taken = middle;
        middle = Vector{};
        for (size_t j = 0; j < pass.size; ++j) {
          x[j * pass.inner] = math.difference(x[j * pass.inner], taken);
        }
      }
    }
  }

  // Block 0 has the twiddle 1, and so has its first half.
  template <bool Splits, size_t Radix>
  static void butterflies(const Arithmetic math, Vector* tile, const Pass& pass) {
    block_butterflies<Splits, Radix, true>(math, tile, pass, 0);
    for (size_t block = 1; block < pass.blocks; ++block) {
      block_butterflies<Splits, Radix, false>(math, tile, pass, block);
    }
  }

  template <bool Splits, bool ByOne>
  [[gnu::always_inline]] static void butterfly(const Arithmetic& math, Vector& x, Vector& y,
                                               const Twiddle& w) {
    if constexpr (Splits) {
      math.split(x, y, ByOne ? math.narrow(y) : math.product(y, w));
    } else {
      math.merge(x, y);
      y = ByOne ? math.narrow(y) : math.product(y, w);
    }
  }

  template <bool Splits, size_t Radix, bool First>
  [[gnu::always_inline]] static void block_butterflies(const Arithmetic& math, Vector* tile,
                                                       const Pass& pass, size_t block) {
    const size_t part = pass.size * pass.inner / Radix;
    const size_t line = pass.blocks * Radix * part;
    const Twiddle whole = math.twiddle(pass.twiddles[block]);
    const Twiddle lower = Radix == 4 ? math.twiddle(pass.twiddles[2 * block]) : whole;
    const Twiddle upper = Radix == 4 ? math.twiddle(pass.twiddles[(2 * block) + 1]) : whole;
    for (size_t at = block * Radix * part, end = pass.outer * line; at < end; at += line) {
      for (Vector* x = tile + at; x < tile + at + part; ++x) {
        Vector v[Radix];
#pragma GCC unroll 4
        for (size_t i = 0; i < Radix; ++i) v[i] = x[i * part];
        if constexpr (Radix == 4 && !Splits) {
          butterfly<Splits, First>(math, v[0], v[1], lower);
          butterfly<Splits, false>(math, v[2], v[3], upper);
        }
        butterfly<Splits, First>(math, v[0], v[Radix / 2], whole);
        if constexpr (Radix == 4) butterfly<Splits, First>(math, v[1], v[3], whole);
        if constexpr (Radix == 4 && Splits) {
          butterfly<Splits, First>(math, v[0], v[1], lower);
          butterfly<Splits, false>(math, v[2], v[3], upper);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < Radix; ++i) x[i * part] = v[i];
      }
    }
  }

  // The matrices of one group of rows have loops of their own, with the size as a constant.
  template <size_t Size = kGroup>
  static void multiply(const Arithmetic& math, Vector* out, const Vector* in, const Pass& pass,
                       Lookahead& ahead) {
    if constexpr (Size < 2) {
      multiply_blocks<0>(math, out, in, pass, ahead);
    } else if (pass.size == Size) {
      multiply_blocks<Size>(math, out, in, pass, ahead);
    } else {
      multiply<Size - 1>(math, out, in, pass, ahead);
    }
  }

  // Not inlined, so that the sums get the registers. A Size of 0 stands for any.
  template <size_t Size>
  [[gnu::noinline]] static void multiply_blocks(const Arithmetic math, Vector* out,
                                                const Vector* in, Pass pass, Lookahead& shared) {
    if constexpr (Size > 0) pass.size = Size;
    Lookahead ahead = shared;
    const size_t part = pass.size * pass.inner;
    for (size_t line = 0; line < pass.outer; ++line) {
      const u64* matrix = pass.weights;
      for (size_t block = 0; block < pass.blocks; ++block, in += part, out += part) {
        for (size_t at = 0; at < pass.inner; ++at) {
          for (size_t j = 0; j < pass.size; j += kGroup) {
            Vector* const to = out + at + (j * pass.inner);
            const u64* const row = matrix + (static_cast<ptrdiff_t>(j) * pass.row_step);
            multiply_rows<kGroup>(math, to, in + at, row, pass.size - j, pass, ahead);
          }
        }
        if (block + 1 < pass.blocks) matrix += pass.block_step;
      }
    }
    shared = ahead;
  }

  // As many as are left, up to Rows.
  template <size_t Rows>
  [[gnu::always_inline]] static void multiply_rows(const Arithmetic& math, Vector* out,
                                                   const Vector* in, const u64* weights,
                                                   size_t left, const Pass& pass,
                                                   Lookahead& ahead) {
    if constexpr (Rows > 1) {
      if (left < Rows) {
        multiply_rows<Rows - 1>(math, out, in, weights, left, pass, ahead);
        return;
      }
    }
    Sum sums[Rows];
#pragma GCC unroll 4
    for (Sum& sum : sums) sum = Arithmetic::empty_sum();
    for (size_t k = 0;;) {
      const size_t end = k + Arithmetic::kRun < pass.size ? k + Arithmetic::kRun : pass.size;
      for (; k < end; ++k, in += pass.inner, ++weights) {
        const Vector x = *in;
#pragma GCC unroll 4
        for (size_t j = 0; j < Rows; ++j) {
          math.add(sums[j], x, weights[static_cast<ptrdiff_t>(j) * pass.row_step]);
        }
      }
      if (k == pass.size) break;
#pragma GCC unroll 4
      for (Sum& sum : sums) math.carry(sum);
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < Rows; ++j) {
      out[j * pass.inner] = math.total(sums[j]);
      ahead.fetch();
    }
  }
};

}  // namespace cyclotome::kernels

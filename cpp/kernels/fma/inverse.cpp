// The inverse transform in doubles, by Gentleman-Sande butterflies.
//
// Values lie around 0. A layer doubles the bound of its sums, and leaves its products within 2q/3,
// or 3q/4 between lanes. What it multiplies must be within the room of multiply(): 2^52, or 2^52/3
// for the large twiddles of a small prime. That is at least 8q below 2^49, and else 4q.
//
// Nodes are numbered from the left, and take the twiddle of their mirror image in the tree.
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/passes.hpp"

namespace cyclotome::kernels::fma {
namespace {

// Which sums a pass reduces at its end. The longest alone leaves values within 4q/3, and all of
// them within 2q/3. The next pass multiplies at most four times that.
enum class Reduction : std::uint8_t { kNone, kLongest, kAll };

constexpr u64 kMinLargePrime = u64{1} << 49;

class Inverse {
 public:
  Inverse(u64 q, size_t n, Twiddles roots, Multiplier scale, Multiplier twisted, Lookahead ahead)
      : field_(q),
        large_prime_(q >= kMinLargePrime),
        reducing_(plan(q, n)),
        roots_(roots),
        scale_(scale),
        twisted_(twisted),
        ahead_(ahead) {}

  void run(u64* out, const u64* in, size_t n) const {
    parts(out, in, n, 1);
    pass<true, Reduction::kNone>(out, n, n, 1);
  }

 private:
  // The size of the blocks that the next pass makes of these.
  static size_t whole_of(size_t size, size_t n) {
    return __builtin_ctzll(n / size) % 2 == 1 ? 2 * size : 4 * size;
  }

  // A bit mask of the block sizes whose passes must reduce, so that the next pass cannot overflow.
  static size_t plan(u64 q, size_t n) {
    const u64 room = (u64{1} << 52) / (q < kRaisedLimit ? 3 : 1);
    size_t sizes = 0;
    u64 bound = q * kLeafWords / 2;
    for (size_t size = kLeafWords; size < n; size = whole_of(size, n)) {
      const size_t growth = whole_of(size, n) / size;
      if (bound * growth > room) {
        sizes += size;
        bound = q + (q / 3) + 1;
      }
      bound *= growth;
    }
    return sizes;
  }

  // Takes a block up to its own pass. `mirror` is the mirror image of its node.
  void parts(u64* out, const u64* in, size_t size, size_t mirror) const {
    if (const size_t part = size / 4; size > kCachedWords) {
      for (size_t i = 0; i < 4; ++i) {
        const size_t child = (4 * mirror) + 3 - i;
        parts(out + (i * part), in + (i * part), part, child);
        layers(out + (i * part), nullptr, part, part, child);
      }
    } else {
      for (size_t block = kLeafWords; block < size; block = whole_of(block, size)) {
        layers(out, in, size, block, ((mirror + 1) * (size / block)) - 1);
      }
    }
  }

  // One pass over `words` words, in blocks of this size. Only leaves read `in`.
  void layers(u64* out, const u64* in, size_t words, size_t block, size_t mirror) const {
    if (large_prime_) {
      layers<Reduction::kAll>(out, in, words, block, mirror);
    } else if ((reducing_ & block) != 0) {
      layers<Reduction::kLongest>(out, in, words, block, mirror);
    } else {
      layers<Reduction::kNone>(out, in, words, block, mirror);
    }
  }

  template <Reduction Reduces>
  void layers(u64* out, const u64* in, size_t words, size_t size, size_t mirror) const {
    if (size == kLeafWords) {
      leaves<Reduces>(out, in, words, mirror);
    } else if (size == 2 * kLeafWords) {
      single_pass<Reduces>(out, words, mirror);
    } else if (size == 4 * kLeafWords) {
      pass<false, Reduces, kLeafWords>(out, words, size, mirror);
    } else {
      pass<false, Reduces>(out, words, size, mirror);
    }
  }

  template <class Twiddle>
  CYCLOTOME_INLINE void butterfly(Reals& x, Reals& y, Twiddle w, bool reduces = false) const {
    const Reals sum = x + y;
    y = multiply(field_, y - x, w);
    x = reduces ? field_.reduce(sum) : sum;
  }

  // From words in [0, q) to values within +-q.
  CYCLOTOME_INLINE void first_butterfly(Reals& x, Reals& y, Reals w) const {
    const Reals raised_x = raise(Words(x));
    const Reals raised_y = raise(Words(y));
    x = (raised_x - (field_.q() + kUnit)) + (raised_y - kUnit);
    y = multiply(field_, raised_y - raised_x, w);
  }

  // Takes the scale, and gives words in [0, q).
  CYCLOTOME_INLINE void last_butterfly(Reals& x, Reals& y) const {
    butterfly(x, y, splat(twisted_));
    x = Reals(field_.small_residue(multiply(field_, x, splat(scale_))));
    y = Reals(field_.small_residue(y));
  }

  CYCLOTOME_INLINE Quad lower_layer(Quad v, Factor left, Factor right) const {
    butterfly(v.a, v.b, left);
    butterfly(v.c, v.d, right);
    return v;
  }

  template <Reduction Reduces>
  CYCLOTOME_INLINE Quad upper_layer(Quad v, Factor w) const {
    butterfly(v.a, v.c, w, Reduces != Reduction::kNone);
    butterfly(v.b, v.d, w, Reduces == Reduction::kAll);
    return v;
  }

  // The layer that pairs words Width apart in a leaf.
  template <size_t Width>
  CYCLOTOME_INLINE Quad lane_layer(Quad v, size_t mirror, bool reduces) const {
    constexpr size_t kNodes = kLanes / Width;
    const u64* from = roots_.values + (2 * kNodes * mirror);
    const Reals left = spread<Width, true>(from + kNodes);
    const Reals right = spread<Width, true>(from);
    if (Width == 1) {
      first_butterfly(v.a, v.b, left);
      first_butterfly(v.c, v.d, right);
    } else {
      butterfly(v.a, v.b, left, reduces);
      butterfly(v.c, v.d, right, reduces);
    }
    exchange<Width>(v);
    return v;
  }

  template <bool Root, Reduction Reduces, size_t Stride = 0>
  [[gnu::noinline]] void pass(u64* row, size_t words, size_t size, size_t mirror) const {
    const Inverse self = *this;  // which no store can alias
    const size_t stride = Stride != 0 ? Stride : size / 4;
    for (const u64* end = row + words; row < end; row += 4 * stride, --mirror) {
      const Factor top = twiddle(self.roots_, mirror);
      const Factor left = twiddle(self.roots_, (2 * mirror) + 1);
      const Factor right = twiddle(self.roots_, 2 * mirror);
      const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
        return self.lower_layer(load_quad(row + (i * kLanes), stride), left, right);
      };
      const auto finish = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
        if (Root) {
          self.last_butterfly(v.a, v.c);
          self.last_butterfly(v.b, v.d);
        } else {
          v = self.upper_layer<Reduces>(v, top);
        }
        store_quad(row + (i * kLanes), stride, v);
      };
      pipeline(stride / kLanes, start, finish);
    }
  }

  template <Reduction Reduces>
  [[gnu::noinline]] void single_pass(u64* row, size_t words, size_t mirror) const {
    const Inverse self = *this;
    for (const u64* end = row + words; row < end; row += 2 * kLeafWords, --mirror) {
      const Factor w = twiddle(self.roots_, mirror);
      CYCLOTOME_UNROLL for (size_t at = 0; at < kLeafWords; at += kLanes) {
        auto x = load<Reals>(row + at);
        auto y = load<Reals>(row + at + kLeafWords);
        self.butterfly(x, y, w, Reduces != Reduction::kNone);
        store(row + at, x);
        store(row + at + kLeafWords, y);
      }
    }
  }

  // The layers between lanes leave 2q, or q for a prime from 2^49 on, and the other two multiply at
  // most four times that.
  template <Reduction Reduces>
  [[gnu::noinline]] void leaves(u64* out, const u64* in, size_t words, size_t mirror) const {
    const Inverse self = *this;
    const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
      prefetch(out + (i * kLeafWords), self.ahead_.first, kLeafWords);
      prefetch(out + (i * kLeafWords), self.ahead_.second, kLeafWords);
      Quad v = load_quad(in + (i * kLeafWords), kLanes);
      if constexpr (kLanes == 4) exchange<2>(v);
      exchange<1>(v);
      return self.lane_layer<1>(v, mirror - i, false);
    };
    const auto middle = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
      if constexpr (kLanes == 4) v = self.lane_layer<2>(v, mirror - i, Reduces == Reduction::kAll);
      return v;
    };
    const auto finish = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
      const size_t leaf = mirror - i;
      v = self.lower_layer(v, twiddle(self.roots_, (2 * leaf) + 1), twiddle(self.roots_, 2 * leaf));
      store_quad(out + (i * kLeafWords), kLanes,
                 self.upper_layer<Reduces>(v, twiddle(self.roots_, leaf)));
    };
    pipeline(words / kLeafWords, start, middle, finish);
  }

  Field field_;
  bool large_prime_;
  size_t reducing_;
  Twiddles roots_;
  Multiplier scale_;
  Multiplier twisted_;
  Lookahead ahead_;
};

}  // namespace

void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
             Multiplier twisted, PrefetchHint hint) {
  Inverse(q, n, roots, scale, twisted, Lookahead(out, hint)).run(out, in, n);
}

}  // namespace cyclotome::kernels::fma

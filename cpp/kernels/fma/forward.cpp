// The forward transform in doubles, by Cooley-Tukey butterflies.
//
// Values lie around an origin, a multiple of q, and each layer moves them by at most its products.
// So reducing the x of each butterfly in one layer resets the distance from it to q/2.
//
// A large prime has the origin 0, and room for +-2^52. A small one is "raised": its origin is near
// 1.5 * 2^52, with room for +-2^51. There y * w / q is at least 2^52, and so rounds to an integer
// unaided, which saves one of a butterfly's eight operations and a quarter of its latency.
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/passes.hpp"

namespace cyclotome::kernels::fma {
namespace {

template <bool Raised>
class Forward {
 public:
  Forward(u64 q, size_t n, Twiddles roots, Lookahead ahead)
      : field_(q),
        multiple_(Raised ? real(((u64{3} << 51) + (q / 2)) / q) : 0),
        origin_(multiple_ * real(q)),
        reducing_(plan(real(q), n)),
        roots_(roots),
        ahead_(ahead) {}

  void run(u64* out, const u64* in, size_t n) const {
    pass<true, false>(out, in, n, n, 1);
    parts(out, n, 1);
  }

 private:
  // The distance from the origin after one more layer. Raised, a quotient is below 2^54 and rounds
  // by at most 1, and its factors add at most 1, or 3 between lanes. Otherwise see multiply().
  static double grow(double bound, double q, bool between_lanes) {
    if (Raised) return bound + (q * (between_lanes ? 4 : 2));
    return bound + (q * (0.5 + (bound * (between_lanes ? 0x1p-53 : 0x1p-55)))) + 2;
  }

  // The same after the pass over blocks of this size. The last layer also takes off the origin and
  // q/2, and then has room for +-2^52, which a raised value cannot reach.
  static double grow_in_pass(double bound, double q, size_t size) {
    bound = grow(bound, q, false);
    if (size != 2 * kLeafWords) bound = grow(bound, q, false);
    if (size != kLeafWords) return bound;
    for (int layer = Raised ? 1 : 0; layer < kLaneLayers; ++layer) bound = grow(bound, q, true);
    return Raised ? bound : bound + (q / 2);
  }

  // A bit mask of the block sizes whose passes must reduce. Reducing always suffices: from q/2, a
  // leaf reaches 8.5q (the limit is 15.5q) if raised, and else under 3.8q (the limit is 4q).
  static size_t plan(double q, size_t n) {
    const double room = Raised ? 0x1p51 - q : 0x1p52;
    size_t sizes = 0;
    double bound = q;
    for (size_t size = n; size >= kLeafWords; size = part_of(size)) {
      if (grow_in_pass(bound, q, size) >= room) {
        sizes += size;
        bound = (q / 2) + 1;
      }
      bound = grow_in_pass(bound, q, size);
    }
    return sizes;
  }

  // Finishes a block that has had its own pass.
  void parts(u64* row, size_t size, size_t node) const {
    if (const size_t part = size / 4; size > kCachedWords) {
      for (size_t i = 0; i < 4; ++i) {
        layers(row + (i * part), part, part, (4 * node) + i);
        parts(row + (i * part), part, (4 * node) + i);
      }
    } else {
      for (size_t block = part; block >= kLeafWords; block = part_of(block)) {
        layers(row, size, block, node * (size / block));
      }
    }
  }

  // One pass over `words` words, in blocks of this size from this node on.
  void layers(u64* row, size_t words, size_t block, size_t node) const {
    (reducing_ & block) != 0 ? layers<true>(row, words, block, node)
                             : layers<false>(row, words, block, node);
  }

  template <bool Reduces>
  void layers(u64* row, size_t words, size_t size, size_t node) const {
    if (size == kLeafWords) {
      leaves<Reduces>(row, words, node);
    } else if (size == 2 * kLeafWords) {
      single_pass<Reduces>(row, words, node);
    } else if (size == 4 * kLeafWords) {
      pass<false, Reduces, kLeafWords>(row, row, words, size, node);
    } else {
      pass<false, Reduces>(row, row, words, size, node);
    }
  }

  CYCLOTOME_INLINE Reals product(Reals y, Factor w) const {
    if (!Raised) return multiply(field_, y, w);
    return field_.remainder(y, w.value, y * w.value, y * w.quotient);
  }

  CYCLOTOME_INLINE Reals product(Reals y, Reals w) const {
    if (!Raised) return multiply(field_, y, w);
    return field_.remainder(y, w, y * w, field_.divide(y * w));
  }

  template <bool Reduces = false, class Twiddle>
  CYCLOTOME_INLINE void butterfly(Reals& x, Reals& y, Twiddle w) const {
    const Reals turned = product(y, w);
    if (Reduces) x = field_.reduce(x, multiple_);
    y = x - turned;
    x = x + turned;
  }

  template <bool Reduces>
  CYCLOTOME_INLINE Quad upper_layer(Quad v, Factor w) const {
    butterfly<Reduces>(v.a, v.c, w);
    butterfly<Reduces>(v.b, v.d, w);
    return v;
  }

  template <class Twiddle>
  CYCLOTOME_INLINE Quad lower_layer(Quad v, Twiddle left, Twiddle right) const {
    butterfly(v.a, v.b, left);
    butterfly(v.c, v.d, right);
    return v;
  }

  // The layer that pairs words Width apart in a leaf.
  template <size_t Width>
  CYCLOTOME_INLINE Quad lane_layer(Quad v, size_t leaf) const {
    constexpr size_t kNodes = kLanes / Width;
    const u64* from = roots_.values + (2 * kNodes * leaf);
    exchange<Width>(v);
    if (Width == 1) {
      v.a -= field_.half() + origin_;
      v.c -= field_.half() + origin_;
    }
    return lower_layer(v, spread<Width, false>(from), spread<Width, false>(from + kNodes));
  }

  CYCLOTOME_INLINE Reals enter(Reals words) const {
    return Raised ? Reals(Words(words) + Words(splat(origin_))) : raise(Words(words)) - kUnit;
  }

  CYCLOTOME_INLINE Reals leave(Reals a) const { return Reals(field_.residue_above_half(a)); }

  template <bool Root, bool Reduces, size_t Stride = 0>
  [[gnu::noinline]] void pass(u64* out, const u64* in, size_t words, size_t size,
                              size_t node) const {
    const Forward self = *this;  // which no store can alias
    const size_t stride = Stride != 0 ? Stride : size / 4;
    for (const u64* end = out + words; out < end; out += 4 * stride, ++node) {
      const Factor top = twiddle(self.roots_, node);
      const Factor left = twiddle(self.roots_, 2 * node);
      const Factor right = twiddle(self.roots_, (2 * node) + 1);
      const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
        Quad v = load_quad((Root ? in : out) + (i * kLanes), stride);
        if (Root) v = {self.enter(v.a), self.enter(v.b), self.enter(v.c), self.enter(v.d)};
        return self.upper_layer<Reduces>(v, top);
      };
      const auto finish = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
        store_quad(out + (i * kLanes), stride, self.lower_layer(v, left, right));
      };
      pipeline(stride / kLanes, start, finish);
    }
  }

  template <bool Reduces>
  [[gnu::noinline]] void single_pass(u64* row, size_t words, size_t node) const {
    const Forward self = *this;
    for (const u64* end = row + words; row < end; row += 2 * kLeafWords, ++node) {
      const Factor w = twiddle(self.roots_, node);
      CYCLOTOME_UNROLL for (size_t at = 0; at < kLeafWords; at += kLanes) {
        auto x = load<Reals>(row + at);
        auto y = load<Reals>(row + at + kLeafWords);
        self.butterfly<Reduces>(x, y, w);
        store(row + at, x);
        store(row + at + kLeafWords, y);
      }
    }
  }

  template <bool Reduces>
  [[gnu::noinline]] void leaves(u64* row, size_t words, size_t node) const {
    const Forward self = *this;
    const auto start = [&](size_t i) CYCLOTOME_LAMBDA {
      const size_t leaf = node + i;
      prefetch(row + (i * kLeafWords), self.ahead_.first, kLeafWords);
      prefetch(row + (i * kLeafWords), self.ahead_.second, kLeafWords);
      const Quad v = self.upper_layer<Reduces>(load_quad(row + (i * kLeafWords), kLanes),
                                               twiddle(self.roots_, leaf));
      return self.lower_layer(v, twiddle(self.roots_, 2 * leaf),
                              twiddle(self.roots_, (2 * leaf) + 1));
    };
    const auto middle = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
      if constexpr (kLanes == 4) v = self.lane_layer<2>(v, node + i);
      return self.lane_layer<1>(v, node + i);
    };
    const auto finish = [&](size_t i, Quad v) CYCLOTOME_LAMBDA {
      v = {self.leave(v.a), self.leave(v.b), self.leave(v.c), self.leave(v.d)};
      exchange<1>(v);
      if constexpr (kLanes == 4) exchange<2>(v);
      store_quad(row + (i * kLeafWords), kLanes, v);
    };
    pipeline(words / kLeafWords, start, middle, finish);
  }

  Field field_;
  double multiple_;
  double origin_;  // multiple_ * q
  size_t reducing_;
  Twiddles roots_;
  Lookahead ahead_;
};

}  // namespace

void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint hint) {
  const Lookahead ahead(out, hint);
  if (q < kRaisedLimit) {
    Forward<true>(q, n, roots, ahead).run(out, in, n);
  } else {
    Forward<false>(q, n, roots, ahead).run(out, in, n);
  }
}

}  // namespace cyclotome::kernels::fma

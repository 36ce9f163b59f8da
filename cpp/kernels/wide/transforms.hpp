// The negacyclic transforms, with the portable set's twiddles. They go depth first, down to leaves
// of 64 words. There, the butterflies that span less than a vector are lined up by shuffles.
#pragma once

#include "kernels/wide/lanes.hpp"

namespace cyclotome::kernels::wide {

template <class Isa>
class Transforms : Lanes<Isa> {
  using Base = Lanes<Isa>;
  using Base::kLanes, Base::load, Base::splat, Base::store;
  using typename Base::Field, typename Base::Multipliers, typename Base::Words;

 public:
  static void forward(u64* out, const u64* in, size_t n, u64 q, Twiddles roots,
                      PrefetchHint /*hint*/) {
    Transforms(q, roots).split_all(out, in, n, 1);
  }

  static void inverse(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
                      Multiplier twisted, PrefetchHint /*hint*/) {
    const Transforms self(q, roots);
    const size_t half = n / 2;
    self.merge_all(out, in, half, 3);
    self.merge_all(out + half, in + half, half, 2);
    const Field field = self.field_;
    for (u64* at = out; at < out + half; at += kLanes) {
      const Words x = load(at);
      const Words y = load(at + half);
      store(at, field.residue(field.multiply(x + y, splat(scale))));
      store(at + half, field.residue(field.multiply(y + field.four_q() - x, splat(twisted))));
    }
  }

 private:
  static constexpr size_t kLeafWords = 64;
  static constexpr size_t kLeafPairs = kLeafWords / (2 * kLanes);  // of vectors

  Transforms(u64 q, Twiddles roots) : field_(q), roots_(roots) {}

  // Cooley-Tukey, on values in [0, 8q).
  [[gnu::always_inline]] static void split(const Field& field, Words& x, Words& y,
                                           const Multipliers& w) {
    const Words turned = field.multiply(y, w);
    x = field.narrow(x);
    y = x + field.four_q() - turned;
    x += turned;
  }

  // Gentleman-Sande, on values in [0, 4q).
  [[gnu::always_inline]] static void merge(const Field& field, Words& x, Words& y,
                                           const Multipliers& w) {
    const Words difference = y + field.four_q() - x;
    x = field.narrow(x + y);
    y = field.multiply(difference, w);
  }

  template <bool Forward>
  [[gnu::always_inline]] static void butterfly(const Field& field, Words& x, Words& y,
                                               const Multipliers& w) {
    Forward ? split(field, x, y, w) : merge(field, x, y, w);
  }

  // The twiddles form a tree, in which the halves of node k's block have the nodes 2k and 2k + 1.
  // The inverse takes them from the right. This is the node of part i, of a block cut into `parts`.
  template <bool Forward>
  static size_t part_of(size_t node, size_t parts, size_t i) {
    return (node * parts) + (Forward ? i : parts - 1 - i);
  }

  // One layer, on each of the parts of a block.
  template <bool Forward>
  [[gnu::always_inline]] void layer(u64* out, const u64* in, size_t size, size_t node,
                                    size_t parts) const {
    const Field field = field_;
    const size_t half = size / parts / 2;
    for (size_t part = 0; part < parts; ++part) {
      const size_t k = part_of<Forward>(node, parts, part);
      const Multipliers w = splat(Multiplier{roots_.values[k], roots_.quotients[k]});
      for (size_t i = 2 * part * half, end = i + half; i < end; i += kLanes) {
        Words x = load(in + i);
        Words y = load(in + i + half);
        butterfly<Forward>(field, x, y, w);
        store(out + i, x);
        store(out + i + half, y);
      }
    }
  }

  // Cuts both vectors into runs of Width lanes, and swaps the odd runs of x with the even ones of
  // y.
  template <size_t Width>
  [[gnu::always_inline]] static void exchange(Words& x, Words& y) {
    const Words even =
        Base::template pick<[](size_t i) { return i & Width ? kLanes + i - Width : i; }>(x, y);
    y = Base::template pick<[](size_t i) { return i & Width ? kLanes + i : i + Width; }>(x, y);
    x = even;
  }

  // The layer of a leaf whose butterflies span Width lanes, once `exchange` has lined them up.
  template <bool Forward, size_t Width>
  [[gnu::always_inline]] void layer_in_lanes(Words (&x)[kLeafPairs], Words (&y)[kLeafPairs],
                                             size_t node) const {
    constexpr size_t kRuns = kLanes / Width;
    // It loads a whole vector, which stays within the table.
    const auto spread = [](const u64* from) {
      const Words all = load(from);
      return Base::template pick<[](size_t i) {
        return Forward ? i / Width : kRuns - 1 - (i / Width);
      }>(all, all);
    };
    for (size_t i = 0; i < kLeafPairs; ++i) {
      const size_t first = part_of<Forward>(node, kLeafPairs, i) * kRuns;
      butterfly<Forward>(field_, x[i], y[i],
                         {spread(roots_.values + first), spread(roots_.quotients + first)});
    }
  }

  template <size_t Width>
  [[gnu::always_inline]] static void exchange_all(Words (&x)[kLeafPairs], Words (&y)[kLeafPairs]) {
    for (size_t i = 0; i < kLeafPairs; ++i) exchange<Width>(x[i], y[i]);
  }

  // The layers from this width down to 1 or, in the inverse, from 1 up to it.
  template <bool Forward, size_t Width>
  [[gnu::always_inline]] void last_layers(Words (&x)[kLeafPairs], Words (&y)[kLeafPairs],
                                          size_t node) const {
    if constexpr (Width < kLanes) exchange_all<Width>(x, y);
    if constexpr (Forward) layer_in_lanes<true, Width>(x, y, node);
    if constexpr (Width > 1) last_layers<Forward, Width / 2>(x, y, node);
    if constexpr (!Forward) layer_in_lanes<false, Width>(x, y, node);
    if constexpr (Width < kLanes) exchange_all<Width>(x, y);
  }

  template <bool Forward>
  [[gnu::always_inline]] void leaf(u64* out, const u64* in, size_t node) const {
    Words x[kLeafPairs];
    Words y[kLeafPairs];
    for (size_t i = 0; i < kLeafPairs; ++i) {
      x[i] = load(in + (2 * i * kLanes));
      y[i] = load(in + (2 * i * kLanes) + kLanes);
    }
    last_layers<Forward, kLanes>(x, y, node);
    const auto result = [&](Words a) { return Forward ? field_.residue(field_.narrow(a)) : a; };
    for (size_t i = 0; i < kLeafPairs; ++i) {
      store(out + (2 * i * kLanes), result(x[i]));
      store(out + (2 * i * kLanes) + kLanes, result(y[i]));
    }
  }

  void split_all(u64* out, const u64* in, size_t size, size_t node) const {
    if (size == kLeafWords) {
      for (size_t parts = 1; parts < kLeafPairs; parts *= 2)
        layer<true>(out, out, kLeafWords, node, parts);
      leaf<true>(out, out, node);
      return;
    }
    layer<true>(out, in, size, node, 1);
    for (size_t i = 0; i < 2; ++i) {
      u64* const half = out + (i * size / 2);
      split_all(half, half, size / 2, part_of<true>(node, 2, i));
    }
  }

  void merge_all(u64* out, const u64* in, size_t size, size_t node) const {
    if (size == kLeafWords) {
      leaf<false>(out, in, node);
      for (size_t parts = kLeafPairs / 2; parts > 0; parts /= 2)
        layer<false>(out, out, kLeafWords, node, parts);
      return;
    }
    for (size_t i = 0; i < 2; ++i) {
      merge_all(out + (i * size / 2), in + (i * size / 2), size / 2, part_of<false>(node, 2, i));
    }
    layer<false>(out, out, size, node, 1);
  }

  Field field_;
  Twiddles roots_;
};

}  // namespace cyclotome::kernels::wide

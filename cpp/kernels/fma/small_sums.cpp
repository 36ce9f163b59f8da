// A matrix of small integers times rows of residues, blocked as a product of matrices of doubles.
//
// A small weight times a residue, or else times each half of one, is exact in a double. So a term
// takes one or two fused operations, where one of `weighted_sums` takes four.
#include "kernels/fma/field.hpp"
#include "kernels/fma/kernels.hpp"
#include "kernels/fma/scratch.hpp"

namespace cyclotome::kernels::fma {
namespace {

// A tile of sums stays in the registers, with its operands.
constexpr size_t kTileOutputs = 6;
constexpr size_t kTileVectors = 2;
// So many words of each row are converted at a time, and then serve every output from the cache.
constexpr size_t kPanelWords = 32;

constexpr double kExactLimit = 0x1p53;
constexpr double kHalfRadix = 0x1p25;
// With shorter runs between reductions, it is quicker to split the residues.
constexpr size_t kMinRun = 6;

// A tile's vectors are whole residues, centred.
struct Whole {
  static constexpr size_t kWords = kTileVectors * kLanes;

  static double largest(u64 q) { return real((q / 2) + 1); }

  CYCLOTOME_INLINE static void read(Reals* to, const u64* from, const Field& field) {
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      to[i] = field.reduce(raise(load(from + (i * kLanes))) - kUnit);
    }
  }

  CYCLOTOME_INLINE static void write(u64* to, const Reals* sums, const Field& field) {
    CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
      store(to + (i * kLanes), field.small_residue(sums[i]));
    }
  }
};

// They are the low and the high half of the same residues.
struct Halves {
  static constexpr size_t kWords = kLanes;

  static double largest(u64 /*q*/) { return kHalfRadix; }

  CYCLOTOME_INLINE static void read(Reals* to, const u64* from, const Field& /*field*/) {
    const Reals residues = raise(load(from)) - kUnit;
    to[1] = truncate(residues * (1 / kHalfRadix));
    to[0] = fused_deduct(to[1], splat(kHalfRadix), residues);
  }

  CYCLOTOME_INLINE static void write(u64* to, const Reals* sums, const Field& field) {
    const Reals high = sums[1] * kHalfRadix;
    store(to, field.residue(sums[0] + field.deduct(high, field.quotient(high))));
  }
};

// How many terms a reduced sum can take, and stay exact.
template <class Form>
size_t longest_run(double weight, u64 q) {
  return static_cast<size_t>((kExactLimit - real(q)) / (weight * Form::largest(q)));
}

using Tile = Reals[kTileOutputs][kTileVectors];

// Adds `count` terms to a tile, and reduces it after each run.
CYCLOTOME_INLINE void add_terms(Tile& sums, const Reals* terms, const double* weights, size_t count,
                                size_t run, const Field& field) {
  for (size_t term = 0; term < count;) {
    for (const size_t end = count - term > run ? term + run : count; term < end; ++term) {
      CYCLOTOME_UNROLL for (size_t j = 0; j < kTileOutputs; ++j) {
        const Reals weight = splat(weights[(term * kTileOutputs) + j]);
        CYCLOTOME_UNROLL for (size_t i = 0; i < kTileVectors; ++i) {
          sums[j][i] = fused_add(terms[(term * kTileVectors) + i], weight, sums[j][i]);
        }
      }
    }
    CYCLOTOME_UNROLL for (auto& vectors : sums) {
      CYCLOTOME_UNROLL for (Reals& sum : vectors) sum = field.reduce(sum);
    }
  }
}

// The weights of each tile's outputs lie together, term by term.
template <class Form>
void multiply(const MatrixProduct& job, const double* weights, size_t run, size_t n, u64 q) {
  constexpr size_t kTiles = kPanelWords / Form::kWords;
  const Field field(q);
  const size_t count = job.count;
  const size_t stride = count * kTileVectors;
  const Scratch<Reals> panel(kTiles * stride);
  for (size_t at = 0; at < n; at += kPanelWords) {
    for (size_t term = 0; term < count; ++term) {
      const u64* const row = job.rows[term] + at;
      prefetch(row, kPanelWords, kPanelWords);
      CYCLOTOME_UNROLL for (size_t tile = 0; tile < kTiles; ++tile) {
        Form::read(&panel[(tile * stride) + (term * kTileVectors)], row + (tile * Form::kWords),
                   field);
      }
    }
    for (size_t first = 0; first < job.output_count; first += kTileOutputs) {
      for (size_t tile = 0; tile < kTiles; ++tile) {
        Tile sums = {};
        add_terms(sums, &panel[tile * stride], weights + (first * count), count, run, field);
        CYCLOTOME_UNROLL for (size_t j = 0; j < kTileOutputs; ++j) {
          if (first + j >= job.output_count) break;
          Form::write(job.outputs[first + j] + at + (tile * Form::kWords), sums[j], field);
        }
      }
    }
  }
}

}  // namespace

void small_sums(const MatrixProduct& job, size_t n, u64 q) {
  const size_t padded = (job.output_count + kTileOutputs - 1) / kTileOutputs * kTileOutputs;
  const Scratch<double> weights(padded * job.count);
  double largest = 1;
  for (size_t j = 0; j < padded; ++j) {
    double* const to = &weights[(j / kTileOutputs * kTileOutputs * job.count) + (j % kTileOutputs)];
    for (size_t term = 0; term < job.count; ++term) {
      const i64 weight = j < job.output_count ? job.weights[(j * job.count) + term] : 0;
      to[term * kTileOutputs] = static_cast<double>(weight);
      largest = __builtin_fmax(largest, __builtin_fabs(static_cast<double>(weight)));
    }
  }
  if (const size_t run = longest_run<Whole>(largest, q); run >= kMinRun) {
    multiply<Whole>(job, weights.data(), run, n, q);
  } else {
    multiply<Halves>(job, weights.data(), longest_run<Halves>(largest, q), n, q);
  }
}

}  // namespace cyclotome::kernels::fma

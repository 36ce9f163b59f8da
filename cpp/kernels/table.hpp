// The kernels on rows that each instruction set provides. All sets give bit-identical results.
//
// Files built with instruction-set flags include only this header, which holds no code, and the
// templates of columns.hpp and complex_layers.hpp: the linker could otherwise hand their copy of an
// inline function to a CPU that cannot run it.
#pragma once

#include "base/types.hpp"

namespace cyclotome::kernels {

// A modulus q of at most 2^60, and floor((2^128 - 1) / q).
struct Divisor {
  u64 value;
  u128 reciprocal;
};

// A constant w < q, and Shoup's precomputed quotient w / q, in the instruction set's own format.
struct Multiplier {
  u64 value;
  u64 quotient;
};

// The multipliers z^bitreverse(i) for i < n, with z of order 2n, on 64-byte boundaries.
struct Twiddles {
  const u64* values;
  const u64* quotients;
};

// What the caller does after a transform. A kernel may use it to be faster.
struct PrefetchHint {
  // Rows that will be read next, or null. A transform leaves the memory bus idle, so it may bring
  // them into the cache meanwhile.
  const u64* first;
  const u64* second;
  // The result may be left unreduced. The caller uses it only as a factor in product_sums, with at
  // most three terms if the other factor is unreduced too.
  bool skip_reduction;
};

// Where one weighted sum goes, with its weights, which are below its modulus.
struct Output {
  u64* row;
  const u64* weights;
  Divisor modulus;
};

// outputs[j] = the sum of weights[j * count + i] * rows[i] over i < count.
struct MatrixProduct {
  u64* const* outputs;
  size_t output_count;
  const u64* const* rows;
  size_t count;
  const i64* weights;
};

// row = addend + the sum of a[i] * b[i] over i < count, element by element. The addend may be null.
struct Products {
  u64* row;
  const u64* addend;
  const u64* const* a;
  const u64* const* b;
  size_t count;
};

// One step of a short transform, on a column viewed as [outer][blocks][size][inner]. It acts along
// the third axis.
struct Pass {
  enum class Kind : std::uint8_t {
    kSplit,   // one or two layers of (x + w * y, x - w * y) on the halves of each block
    kMerge,   // the same layers backwards, as (x + y, (x - y) * w)
    kMatrix,  // out[j] is the sum of weights[block * block_step + j * row_step + k] * in[k]
    kRebase,  // subtracts the entry at size / 2 from the others, and negates it; one block
  };

  Kind kind;
  size_t outer;
  size_t blocks;
  size_t size;
  size_t inner;
  int layers;
  // Block b has twiddles[b] and, for a second layer, its halves have those at 2b and 2b + 1.
  // The first twiddle is 1.
  const Multiplier* twiddles;
  const u64* weights;  // in the form of the set that made them
  ptrdiff_t block_step;
  ptrdiff_t row_step;
};

// The same short transform of each column of a matrix. A split is followed by another, up to ten
// layers in all, or by a matrix. A merge follows another merge or a matrix.
struct Columns {
  size_t length;
  size_t count;
  const u32* reads;   // entry i of a column starts as the one in this row
  const u32* writes;  // and result i ends as this entry
  const Pass* passes;
  size_t pass_count;
};

// Complex numbers, with a row for each part. Double-doubles have low parts, and doubles null.
template <class Double>
struct ComplexRows {
  Double* real;
  Double* imaginary;
  Double* real_low = nullptr;
  Double* imaginary_low = nullptr;
};

// One layer of a complex FFT, on `blocks` blocks of 2 * half values, both powers of two. The halves
// x and y of block b become (x + w * y, x - w * y), for w = twiddles[b]. In the inverse they become
// (x + y, (x - y) * conjugate(w)).
struct ComplexLayer {
  ComplexRows<double> values;
  ComplexRows<const double> twiddles;
  size_t blocks;
  size_t half;
  bool inverse;
};

constexpr size_t kMaxMatrix = 128;
constexpr size_t kColumnScratch = 16;  // words for each entry of a column
constexpr size_t kMaxTransformSize = size_t{1} << 17;
constexpr size_t kMaxFusedRows = 4;
constexpr i64 kMaxSmallWeight = i64{1} << 25;

// Rows hold n words in [0, q) unless said. An output may be one of the inputs.
struct Table {
  const char* name;
  u64 modulus_limit;    // every modulus, that of each input too, is below this
  size_t size_divisor;  // n is a multiple of this

  // Turns any number n of constants below q into multipliers: their values, in place, and
  // quotients.
  void (*multipliers)(u64* values, u64* quotients, size_t n, u64 q);
  // Negacyclic transform for a power of two n: out[i] = in(z^(2 * bitreverse(i) + 1)).
  void (*forward)(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, PrefetchHint hint);
  // The transform of a weighted sum, which its first layer computes. It takes up to kMaxFusedRows
  // rows, and n of at least 2 * size_divisor. Null in a set where fusing saves nothing.
  void (*forward_sum)(const Output& out, const u64* const* rows, size_t count, size_t n,
                      Twiddles roots, PrefetchHint hint);
  // The inverse, times n * scale, where twisted is scale * z^(n/2). It reads the same twiddles,
  // each layer's from the right: as z^n = -1, those are the negated inverses.
  void (*inverse)(u64* out, const u64* in, size_t n, u64 q, Twiddles roots, Multiplier scale,
                  Multiplier twisted, PrefetchHint hint);

  // A matrix entry w < q as `columns` takes it, for an odd q.
  u64 (*weight)(u64 w, u64 q);
  // Transforms the columns of `in` into the rows of `out`, which differs from it, times a scale
  // unless that is null. It takes any sizes, and scratch on a 64-byte boundary.
  void (*columns)(u64* out, const u64* in, const Columns& job, u64 q, const Multiplier* scale,
                  u64* scratch);

  void (*add)(u64* out, const u64* a, const u64* b, size_t n, u64 q);
  void (*subtract)(u64* out, const u64* a, const u64* b, size_t n, u64 q);
  // a + bits * w, for a row a in [0, 2q), a row of zeros and ones, and w below q. That moves a
  // centred residue to another modulus with no multiplication.
  void (*add_where)(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q);
  // out[i] = in[sources[i]], for any words. The rows differ.
  void (*gather)(u64* out, const u64* in, const u32* sources, size_t n);
  // For each output, the sum of rows[i] * weights[i] over i < count. The rows may belong to other
  // moduli, and are read from memory once. Only a lone output may be one of them.
  void (*weighted_sums)(const Output* outputs, size_t output_count, const u64* const* rows,
                        size_t count, size_t n);
  // The same for public rows of one modulus q > 3, and weights within +-kMaxSmallWeight. No output
  // is one of the rows. Null in a set where small weights save nothing.
  void (*small_sums)(const MatrixProduct& job, size_t n, u64 q);
  // Several sums of products, whose shared factors are read from memory once.
  void (*product_sums)(const Products* sums, size_t sum_count, size_t n, const Divisor& q);
  // floor(1/2 + the sum of rows[i] * weights[i]) in doubles, added in order and never fused. The
  // rows hold any words below 2^63, and the result is in [0, 2^52).
  void (*rounded_sum)(u64* out, const u64* const* rows, const double* weights, size_t count,
                      size_t n);
  // It needs rounding to nearest. Its n is 2 * blocks * half.
  void (*complex_layer)(const ComplexLayer& layer);

  // ChaCha20 (RFC 8439) from this 16-word state, as n little-endian words, n a multiple of 128.
  // The caller keeps the 32-bit block counter from wrapping.
  void (*chacha20)(u64* out, const u32* state, size_t n);
  // Turns uniform words into signed samples, in constant time. The lowest bit gives the sign, and
  // the magnitude is the number of thresholds, each below 2^63, that the other 63 bits reach.
  void (*invert_cdf)(u64* words, size_t n, const u64* thresholds, size_t count);
};

extern const Table kPortable;
extern const Table kFma;  // AVX2 or NEON, whichever the build is for
extern const Table kAvx512Ifma;
// For the moduli beyond those sets' limit. Only a CPU that runs the set may call its function.
Table wide_avx2();
Table wide_avx512();

}  // namespace cyclotome::kernels

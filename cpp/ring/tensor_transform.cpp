#include "ring/tensor_ring.hpp"

#include <algorithm>
#include <array>

#include "ring/column_stage.hpp"
#include "ring/power_of_two.hpp"

namespace cyclotome {
namespace {

// Neighbouring factors share a stage while its tile stays in the first-level cache, and its columns
// fill the vectors.
constexpr size_t kMaxSharedColumn = 256;
constexpr size_t kMinColumns = 8;

// A stage transforms the outermost axes, and moves them innermost. After the last, all are back in
// their places.
class TensorTransform final : public Transform {
 public:
  TensorTransform(const Modulus& q, std::span<const Factor> factors, size_t n) : n_(n) {
    while (!factors.empty()) {
      Stage& stage = stages_.emplace_back();
      const Factor& first = factors.front();
      stage.length = first.degree;
      size_t taken = 1;
      if (first.by_columns()) {
        for (; taken < factors.size() && factors[taken].by_columns(); ++taken) {
          const size_t longer = stage.length * factors[taken].degree;
          if (stage.length > 1 && longer > std::min(kMaxSharedColumn, n / kMinColumns)) break;
          stage.length = longer;
        }
        for (const bool inverse : {false, true}) {
          stage.columns.at(inverse ? 1 : 0) =
              std::make_unique<ColumnStage>(factors.first(taken), n, q, inverse);
        }
      } else {
        stage.line = first.prime == 2 ? negacyclic_transform(q, first.degree)
                                      : bluestein_transform(q, first);
      }
      factors = factors.subspan(taken);
    }
  }

  void forward(u64* out, const u64* in, kernels::PrefetchHint /*hint*/) const override {
    run(out, in, false, 1);
  }
  void inverse(u64* out, const u64* in, u64 scale, kernels::PrefetchHint /*hint*/) const override {
    run(out, in, true, scale);
  }

 private:
  struct Stage {
    size_t length;
    std::array<std::unique_ptr<const ColumnStage>, 2> columns;  // forward and inverse
    std::unique_ptr<const Transform> line;                      // or else this
  };

  // The stages write to a spare row and to `out` in turn.
  void run(u64* out, const u64* in, bool inverse, u64 scale) const {
    Row spare(n_, Secrecy::kSecret);
    bool to_spare = stages_.size() % 2 == 0 || in == out;
    for (const Stage& stage : stages_) {
      u64* const to = to_spare ? spare.data() : out;
      if (stage.line) {
        run_lines(stage, to, in, inverse, scale);
      } else {
        stage.columns.at(inverse ? 1 : 0)->run(to, in, scale);
      }
      in = to;
      to_spare = !to_spare;
      scale = 1;
    }
    if (in != out) std::copy_n(in, n_, out);
  }

  void run_lines(const Stage& stage, u64* out, const u64* in, bool inverse, u64 scale) const {
    const size_t length = stage.length;
    const size_t count = n_ / length;
    for (size_t line = 0; line < count; ++line, out += length) {
      for (size_t i = 0; i < length; ++i) out[i] = in[(i * count) + line];
      inverse ? stage.line->inverse(out, out, scale, {}) : stage.line->forward(out, out, {});
    }
  }

  size_t n_;
  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<const Transform> tensor_transform(const Modulus& prime,
                                                  std::span<const Factor> factors, size_t n) {
  return std::make_unique<TensorTransform>(prime, factors, n);
}

}  // namespace cyclotome

// The short transforms of columns, against one layer at a time on exact residues.
#include <deque>
#include <numeric>
#include <optional>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

using kernels::Pass;
using Kind = Pass::Kind;

// Fewer than a vector of any set, whole vectors, and more with some left over.
constexpr size_t kColumnCounts[] = {1, 2, 3, 4, 5, 7, 8, 9, 16, 19};
constexpr u64 kUntouched = 0xdeadbeefdeadbeef;

struct Axis {
  size_t outer;
  size_t size;
  size_t inner;
};

// A list of passes, both as a set takes it and as plain arithmetic.
class Program {
 public:
  // Every twiddle but the first, and every weight, is `constant`, or random if there is none.
  Program(const Table& table, u64 q, std::optional<u64> constant)
      : table_(&table), q_(q), constant_(constant) {}

  void rebase(Axis axis) { steps_.push_back({pass(Kind::kRebase, axis, 1), {}}); }

  void dense(Axis axis, size_t blocks) {
    const auto size = static_cast<ptrdiff_t>(axis.size / blocks);
    matrix(axis, blocks, 0, size * size, size);
  }

  // The butterflies around Toeplitz matrices, `most` layers to a pass.
  void convolution(Axis axis, int layers, int most) {
    for (int done = 0; done < layers; done += most) {
      butterflies(Kind::kSplit, axis, done, std::min(most, layers - done));
    }
    const auto size = static_cast<ptrdiff_t>(axis.size >> layers);
    matrix(axis, size_t{1} << layers, size - 1, (2 * size) - 1, -1);
    for (int left = layers; left > 0; left -= most) {
      butterflies(Kind::kMerge, axis, std::max(left - most, 0), std::min(most, left));
    }
  }

  std::vector<Pass> passes() const {
    std::vector<Pass> all;
    for (const Step& step : steps_) all.push_back(step.pass);
    return all;
  }

  Words apply(Words column) const {
    for (const auto& [pass, constants, origin] : steps_) {
      if (pass.kind == Kind::kRebase) {
        column = rebased(column, pass);
      } else if (pass.kind == Kind::kMatrix) {
        column = multiplied(column, pass, constants.data() + origin);
      } else {
        for (int i = 0; i < pass.layers; ++i) {
          layer(column, pass, pass.kind == Kind::kSplit ? i : pass.layers - 1 - i, constants);
        }
      }
    }
    return column;
  }

 private:
  struct Step {
    Pass pass;
    Words constants;
    ptrdiff_t origin = 0;
  };

  static Pass pass(Kind kind, Axis axis, size_t blocks) {
    return {kind, axis.outer, blocks, axis.size / blocks, axis.inner, 0, nullptr, nullptr, 0, 0};
  }

  Words draw(size_t count) const {
    return constant_ ? Words(count, *constant_) : random_words(count, q_);
  }

  void matrix(Axis axis, size_t blocks, ptrdiff_t origin, ptrdiff_t block_step,
              ptrdiff_t row_step) {
    Step step{pass(Kind::kMatrix, axis, blocks), draw(blocks * block_step), origin};
    Words& weights = weights_.emplace_back();
    for (const u64 w : step.constants) weights.push_back(table_->weight(w, q_));
    step.pass.weights = weights.data() + origin;
    step.pass.block_step = block_step;
    step.pass.row_step = row_step;
    steps_.push_back(std::move(step));
  }

  void butterflies(Kind kind, Axis axis, int above, int layers) {
    Step step{pass(kind, axis, size_t{1} << above), draw(size_t{1} << (above + layers - 1))};
    step.constants[0] = 1;
    std::vector<kernels::Multiplier>& twiddles = twiddles_.emplace_back();
    for (const u64 w : step.constants) twiddles.push_back(kernels::multiplier(*table_, w, q_));
    step.pass.layers = layers;
    step.pass.twiddles = twiddles.data();
    steps_.push_back(std::move(step));
  }

  Words rebased(const Words& in, const Pass& pass) const {
    Words out(in.size());
    for (size_t i = 0; i < in.size(); ++i) {
      const size_t j = i / pass.inner % pass.size;
      const size_t middle = i - (j * pass.inner) + (pass.size / 2 * pass.inner);
      out[i] = ((i == middle ? 0 : in[i]) + q_ - in[middle]) % q_;
    }
    return out;
  }

  Words multiplied(const Words& in, const Pass& pass, const u64* weights) const {
    Words out(in.size());
    for (size_t i = 0; i < in.size(); ++i) {
      const size_t j = i / pass.inner % pass.size;
      const size_t block = i / pass.inner / pass.size % pass.blocks;
      const u64* row = weights + (static_cast<ptrdiff_t>(block) * pass.block_step) +
                       (static_cast<ptrdiff_t>(j) * pass.row_step);
      const u64* line = &in[i - (j * pass.inner)];
      u128 sum = 0;
      for (size_t k = 0; k < pass.size; ++k) sum += u128{row[k]} * line[k * pass.inner];
      out[i] = static_cast<u64>(sum % q_);
    }
    return out;
  }

  void layer(Words& column, const Pass& pass, int depth, const Words& twiddles) const {
    const size_t half = (pass.size >> (depth + 1)) * pass.inner;
    for (size_t i = 0; i < column.size(); ++i) {
      if (i / half % 2 == 1) continue;
      const u64 w = twiddles[i / (2 * half) % (pass.blocks << depth)];
      const bool splits = pass.kind == Kind::kSplit;
      const u64 x = column[i];
      const u64 y = times(column[i + half], splits ? w : 1, q_);
      column[i] = (x + y) % q_;
      column[i + half] = times(x + q_ - y, splits ? 1 : w, q_);
    }
  }

  const Table* table_;
  u64 q_;
  std::optional<u64> constant_;
  std::vector<Step> steps_;
  std::deque<Words> weights_;
  std::deque<std::vector<kernels::Multiplier>> twiddles_;
};

std::vector<u32> shuffled(size_t size) {
  std::vector<u32> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = size; i > 1; --i) std::swap(order[i - 1], order[random_word() % i]);
  return order;
}

// Columns of the extremes, alone and mixed, and random ones.
Words some_column(size_t length, u64 q) {
  const u64 kind = random_word() % 6;
  Words column = random_words(length, kind == 0 ? 2 : q);
  if (kind == 0) std::ranges::replace(column, 1, q - 1);
  if (kind == 1) std::ranges::fill(column, q / 2);
  if (kind == 2) std::ranges::fill(column, 0);
  return column;
}

// The first column is all q - 1. A word on each side of the output, and one after the scratch, must
// stay as they are.
void check_program(const Table& table, const Program& program, size_t length, size_t count, u64 q) {
  const std::vector<u32> reads = shuffled(length);
  const std::vector<u32> writes = shuffled(length);
  const Words scales = {1, 1, 0, q / 2, q - 1, random_word() % q};
  const u64 scale = scales[random_word() % scales.size()];
  Words in(length * count);
  Words expected = {kUntouched};
  for (size_t c = 0; c < count; ++c) {
    const Words column = c == 0 ? Words(length, q - 1) : some_column(length, q);
    for (size_t i = 0; i < length; ++i) in[(reads[i] * count) + c] = column[i];
    const Words result = program.apply(column);
    for (const u32 i : writes) expected.push_back(times(result[i], scale, q));
  }
  expected.push_back(kUntouched);

  const std::vector<Pass> passes = program.passes();
  const kernels::Columns job{length,        count,         reads.data(),
                             writes.data(), passes.data(), passes.size()};
  const kernels::Multiplier multiplier = kernels::multiplier(table, scale, q);
  Row scratch((kernels::kColumnScratch * length) + 1);
  std::ranges::fill(scratch.words(), kUntouched);
  Words out(expected.size(), kUntouched);
  table.columns(&out[1], in.data(), job, q, scale == 1 ? nullptr : &multiplier, scratch.data());
  expect(out == expected && scratch.words().back() == kUntouched, "columns, ", count, " of length ",
         length, ", ", passes.size(), " passes, scale ", scale, ", q=", q);
}

void check_programs(const Table& table, u64 q, std::optional<u64> constant) {
  const auto check = [&](size_t length, auto build) {
    Program program(table, q, constant);
    build(program);
    const size_t count = kColumnCounts[random_word() % std::size(kColumnCounts)];
    check_program(table, program, length, count, q);
  };
  for (const size_t size : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 127, 128}) {
    check(size, [&](Program& program) { program.dense({1, size, 1}, 1); });
  }
  check(60, [](Program& program) { program.dense({2, 10, 3}, 2); });
  check(30, [](Program& program) { program.rebase({2, 5, 3}); });

  // Rader's primes 3, 7, 17, 97, 241, 257, 509 and 769. Splits leave the largest sums to the
  // matrix.
  for (const auto& [size, layers] : {std::pair<size_t, int>{2, 1},
                                     {6, 1},
                                     {16, 2},
                                     {96, 5},
                                     {240, 4},
                                     {256, 1},
                                     {508, 2},
                                     {768, 8}}) {
    const Axis axis{1, size, 1};
    check(size, [&, depth = layers](Program& program) {
      program.rebase(axis);
      program.convolution(axis, depth, 2);
    });
    check(size, [&, depth = layers](Program& program) {
      program.convolution(axis, depth, 1);
      program.rebase(axis);
    });
  }
  // Each axis starts from what the last one left unreduced.
  check(6 * 3 * 8, [](Program& program) {
    program.convolution({1, 6, 24}, 1, 2);
    program.dense({6, 3, 8}, 1);
    program.rebase({1, 6, 24});
    program.convolution({18, 8, 1}, 3, 2);
    program.convolution({1, 6, 24}, 1, 2);
  });
}

// Every way in which a tile can meet the edges of the matrix.
void check_shapes(const Table& table, u64 q) {
  for (size_t length = 1; length < 20; ++length) {
    Program program(table, q, std::nullopt);
    for (size_t count = 1; count < 20; ++count) check_program(table, program, length, count, q);
    program.dense({1, length, 1}, 1);
    for (size_t count = 1; count < 20; ++count) check_program(table, program, length, count, q);
  }
}

}  // namespace

void check_columns(const Table& table) {
  Words all = moduli(table);
  // IFMA's last reduction changes at 2^40.
  all.insert(all.end(), {(u64{1} << 40) - 1, (u64{1} << 40) + 1, (u64{3} << 48) + 1});
  for (const u64 q : all) {
    if (q % 2 == 0) continue;
    check_programs(table, q, std::nullopt);
    // The largest of each sign, and the largest in Montgomery's form.
    for (const u64 w : {q - 1, q / 2, (q / 2) + 1, q - power((q + 1) / 2, 52, q)}) {
      check_programs(table, q, w);
    }
  }
  check_shapes(table, (u64{1} << 50) - 1);
}

}  // namespace cyclotome::testing

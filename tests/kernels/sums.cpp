// The sums, against 128-bit arithmetic.
#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

constexpr size_t kCounts[] = {0,  1,  2,  3,  4,  5,  7,  8,  9,  12, 13,  15,  16,
                              17, 19, 28, 29, 31, 32, 33, 60, 61, 64, 128, 129, 300};

struct Rows {
  Rows(size_t count, size_t n, u64 limit) {
    for (size_t i = 0; i < count; ++i) words.push_back(edgy_words(n, limit));
    for (const Words& row : words) pointers.push_back(row.data());
  }

  std::vector<Words> words;
  std::vector<const u64*> pointers;
};

Words weighted_sum(const Rows& rows, const Words& weights, size_t n, u64 q) {
  Words sums(n);
  for (size_t term = 0; term < weights.size(); ++term) {
    for (size_t i = 0; i < n; ++i) {
      sums[i] = (sums[i] + times(rows.words[term][i], weights[term], q)) % q;
    }
  }
  return sums;
}

// Random weights, the largest of each sign and in Montgomery's form, and ones among others.
std::vector<Words> weight_lists(size_t count, u64 q) {
  Words some_ones = random_words(count, q);
  for (size_t term = 0; term < count; term += 2) some_ones[count - 1 - term] = 1;
  Words one_and_halves(count, q / 2);
  if (count > 0) one_and_halves[0] = 1;
  const u64 largest_when_scaled = power((q + 1) / 2, 104, q);
  return {random_words(count, q),
          Words(count, q / 2),
          Words(count, ((q / 2) + 1) % q),
          Words(count, q - 1),
          some_ones,
          one_and_halves,
          Words(count, largest_when_scaled)};
}

// All outputs in one call, then each alone, and there in place of a row.
void check_weighted_sums(const Table& table, size_t n, size_t count) {
  Rows rows(count, n, table.modulus_limit - 1);
  std::vector<Words> weights;
  std::vector<Words> results;
  std::vector<kernels::Output> outputs;
  for (const u64 q : moduli(table)) {
    for (Words& list : weight_lists(count, q)) {
      outputs.push_back({results.emplace_back(n, 1).data(),
                         weights.emplace_back(std::move(list)).data(), divisor(q)});
    }
  }
  table.weighted_sums(outputs.data(), 0, rows.pointers.data(), count, n);
  expect(results[0] == Words(n, 1), "weighted_sums with no output");
  table.weighted_sums(outputs.data(), outputs.size(), rows.pointers.data(), count, n);
  for (size_t j = 0; j < outputs.size(); ++j) {
    const u64 q = outputs[j].modulus.value;
    const Words expected = weighted_sum(rows, weights[j], n, q);
    expect(results[j] == expected, "weighted_sums, ", count, " terms, n=", n, " q=", q);

    std::vector<const u64*> pointers = rows.pointers;
    std::ranges::fill(results[j], 1);
    if (count > 0) {
      std::ranges::copy(rows.words[j % count], results[j].begin());
      pointers[j % count] = results[j].data();
    }
    table.weighted_sums(&outputs[j], 1, pointers.data(), count, n);
    expect(results[j] == expected, "a lone weighted sum, ", count, " terms, n=", n, " q=", q);
  }
}

// Outputs whose weights are all the largest, of each sign, and then random ones. Some words of the
// rows are the largest once centred.
void check_small_sums(const Table& table, size_t n, size_t count, u64 q, i64 largest) {
  const size_t output_count = 2 + (count % 7);
  Rows rows(count, n, q);
  for (Words& row : rows.words) {
    row[4] = q / 2;
    row[5] = (q / 2) + 1;
  }
  std::vector<i64> weights(count, largest);
  weights.resize(2 * count, -largest);
  for (const u64 word : random_words((output_count - 2) * count, 2 * largest)) {
    weights.push_back(static_cast<i64>(word) - largest);
  }
  std::vector<Words> results(output_count, Words(n, 1));
  std::vector<u64*> outputs;
  for (Words& result : results) outputs.push_back(result.data());
  table.small_sums({outputs.data(), output_count, rows.pointers.data(), count, weights.data()}, n,
                   q);
  for (size_t j = 0; j < output_count; ++j) {
    Words residues;
    for (const i64 weight : std::span(weights).subspan(j * count, count)) {
      residues.push_back(Modulus(q).reduce_signed(weight));
    }
    expect(results[j] == weighted_sum(rows, residues, n, q), "small_sums, ", count, " terms up to ",
           largest, ", q=", q);
  }
}

Words product_sum(Words sums, const Rows& a, const Rows& b, size_t count, u64 q) {
  for (size_t term = 0; term < count; ++term) {
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = (sums[i] + times(a.words[term][i], b.words[term][i], q)) % q;
    }
  }
  return sums;
}

// Two sums that share a factor, a shorter one of squares, and one that overwrites a factor.
void check_product_sums(const Table& table, size_t n, size_t count, u64 q) {
  Rows a(count, n, q);
  const Rows b(count, n, q);
  const Rows c(count, n, q);
  const Words zeros(n);
  std::vector<Words> out = {Words(n, 1), edgy_words(n, q), Words(n, 1)};
  const std::vector<Words> expected = {product_sum(zeros, a, b, count, q),
                                       product_sum(out[1], a, c, count, q),
                                       product_sum(zeros, b, b, count / 2, q)};
  const kernels::Products sums[] = {
      {out[0].data(), nullptr, a.pointers.data(), b.pointers.data(), count},
      {out[1].data(), out[1].data(), a.pointers.data(), c.pointers.data(), count},
      {out[2].data(), nullptr, b.pointers.data(), b.pointers.data(), count / 2}};
  table.product_sums(sums, 2, n, divisor(q));
  table.product_sums(sums + 2, 1, n, divisor(q));
  expect(out == expected, "product_sums, ", count, " terms, n=", n, " q=", q);
  if (count == 0) return;

  kernels::Products in_place = sums[0];
  in_place.row = a.words.back().data();
  table.product_sums(&in_place, 1, n, divisor(q));
  expect(a.words.back() == expected[0], "product_sums in place, ", count, " terms, n=", n,
         " q=", q);
}

void check_both_sums(const Table& table, size_t n, size_t count) {
  check_weighted_sums(table, n, count);
  for (const u64 q : moduli(table)) check_product_sums(table, n, count, q);
}

}  // namespace

void check_sums(const Table& table) {
  for (const size_t count : kCounts) check_both_sums(table, 128, count);
  if (table.small_sums == nullptr) return;
  for (const u64 q : moduli(table)) {
    for (const i64 largest : {i64{1}, i64{5}, i64{21}, i64{40001}, kernels::kMaxSmallWeight - 1}) {
      for (const size_t count : {1, 4, 13, 300}) {
        if (q > 3) check_small_sums(table, 128, count, q, largest);
      }
    }
  }
}

void check_short_sums(const Table& table, size_t n) {
  for (const size_t count : {0, 1, 2, 5, 17}) check_both_sums(table, n, count);
}

void check_rounded_sum(const Table& table, size_t n) {
  for (const size_t count : kCounts) {
    for (const u64 limit : {u64{2}, u64{257}, (u64{1} << 50) - 27, (u64{1} << 63) - 25}) {
      // Weights as in base conversion, and so large that each rounding shows in the result.
      for (const double scale : {1.0, 0x1p52 / static_cast<double>(count + 1)}) {
        const Rows rows(count, n, limit);
        const std::vector<double> weights(count, scale / static_cast<double>(limit));
        Words out(n, 1);
        table.rounded_sum(out.data(), rows.pointers.data(), weights.data(), count, n);
        for (size_t i = 0; i < n; ++i) {
          double sum = 0.5;
          for (const Words& row : rows.words) sum += static_cast<double>(row[i]) * weights[0];
          expect(out[i] == static_cast<u64>(sum), "rounded_sum, ", count, " terms below ", limit);
        }
      }
    }
  }
}

}  // namespace cyclotome::testing

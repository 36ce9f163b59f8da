#include "kernels/dispatch.hpp"

#include <vector>

namespace cyclotome::kernels {
namespace {

// Calls piece(table, first, size) for the body of a row, and for its tail.
template <class Piece>
void in_two(size_t n, Piece piece) {
  const Table& table = active();
  const size_t body = n / table.size_divisor * table.size_divisor;
  piece(table, 0, body);
  piece(kPortable, body, n - body);
}

std::vector<const u64*> shifted(const u64* const* rows, size_t count, size_t first) {
  std::vector<const u64*> moved(rows, rows + count);
  for (const u64*& row : moved) row += first;
  return moved;
}

template <auto Kernel>
void of_two_rows(u64* out, const u64* a, const u64* b, size_t n, u64 q) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    (table.*Kernel)(out + first, a + first, b + first, size, q);
  });
}

void add_where(u64* out, const u64* a, const u64* bits, u64 w, size_t n, u64 q) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    table.add_where(out + first, a + first, bits + first, w, size, q);
  });
}

void gather(u64* out, const u64* in, const u32* sources, size_t n) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    table.gather(out + first, in, sources + first, size);
  });
}

void weighted_sums(const Output* outputs, size_t output_count, const u64* const* rows, size_t count,
                   size_t n) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    std::vector<Output> moved(outputs, outputs + output_count);
    for (Output& output : moved) output.row += first;
    table.weighted_sums(moved.data(), output_count, shifted(rows, count, first).data(), count,
                        size);
  });
}

void product_sums(const Products* sums, size_t sum_count, size_t n, const Divisor& q) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    std::vector<Products> moved(sums, sums + sum_count);
    std::vector<std::vector<const u64*>> factors;
    for (Products& sum : moved) {
      sum.row += first;
      if (sum.addend != nullptr) sum.addend += first;
      sum.a = factors.emplace_back(shifted(sum.a, sum.count, first)).data();
      sum.b = factors.emplace_back(shifted(sum.b, sum.count, first)).data();
    }
    table.product_sums(moved.data(), sum_count, size, q);
  });
}

void rounded_sum(u64* out, const u64* const* rows, const double* weights, size_t count, size_t n) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    table.rounded_sum(out + first, shifted(rows, count, first).data(), weights, count, size);
  });
}

void invert_cdf(u64* words, size_t n, const u64* thresholds, size_t count) {
  in_two(n, [&](const Table& table, size_t first, size_t size) {
    table.invert_cdf(words + first, size, thresholds, count);
  });
}

Table make_table() {
  Table table = active();
  table.add = of_two_rows<&Table::add>;
  table.subtract = of_two_rows<&Table::subtract>;
  table.add_where = add_where;
  table.gather = gather;
  table.weighted_sums = weighted_sums;
  table.small_sums = nullptr;
  table.product_sums = product_sums;
  table.rounded_sum = rounded_sum;
  table.invert_cdf = invert_cdf;
  return table;
}

}  // namespace

const Table& ragged() {
  static const Table table = make_table();
  return table;
}

}  // namespace cyclotome::kernels

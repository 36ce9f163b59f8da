#include "rlwe/matrix_product.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace cyclotome::rlwe {
namespace {

// For weights of any size. The terms go in groups, so that a tile of each stays in the cache while
// the kernel takes it through the outputs.
void sum_in_groups(const kernels::Table& table, const kernels::MatrixProduct& job, size_t n,
                   const Modulus& q) {
  constexpr size_t kGroup = 32;
  std::vector<u64> weights(job.output_count * job.count);
  std::ranges::transform(std::span(job.weights, weights.size()), weights.begin(),
                         [&](i64 weight) { return q.reduce_signed(weight); });
  std::vector<Row> partial;
  while (job.count > kGroup && partial.size() < job.output_count) partial.emplace_back(n);

  for (size_t first = 0; first < job.count; first += kGroup) {
    std::vector<kernels::Output> outputs;
    for (size_t j = 0; j < job.output_count; ++j) {
      outputs.push_back({first == 0 ? job.outputs[j] : partial[j].data(),
                         &weights[(j * job.count) + first], kernels::divisor(q)});
    }
    table.weighted_sums(outputs.data(), outputs.size(), job.rows + first,
                        std::min(kGroup, job.count - first), n);
    for (size_t j = 0; first > 0 && j < job.output_count; ++j) {
      table.add(job.outputs[j], job.outputs[j], partial[j].data(), n, q.value());
    }
  }
}

// One part of each sum, modulo one prime.
std::vector<Row> sum_rows(const Terms& xs, std::span<const i64> weights, size_t part,
                          const Prime& prime) {
  const size_t n = xs[0][part].base().n();
  const bool are_small = std::ranges::all_of(
      weights, [](i64 weight) { return std::abs(weight) <= kernels::kMaxSmallWeight; });
  std::vector<Row> sums;
  while (sums.size() < weights.size() / xs.size()) sums.emplace_back(n);

  for_each_strip(n, [&](size_t first, size_t size) {
    std::vector<const u64*> rows;
    for (const auto& x : xs) rows.push_back(x[part].row(prime)->data() + first);
    std::vector<u64*> outputs;
    for (Row& sum : sums) outputs.push_back(sum.data() + first);
    const kernels::MatrixProduct job{outputs.data(), outputs.size(), rows.data(), rows.size(),
                                     weights.data()};
    const kernels::Table& table = kernels::select(prime.value(), size);
    if (are_small && table.small_sums != nullptr) {
      table.small_sums(job, size, prime.value());
    } else {
      sum_in_groups(table, job, size, prime.modulus);
    }
  });
  return sums;
}

}  // namespace

std::vector<std::vector<Poly>> weighted_sums(const Terms& xs, size_t count, const Weights& weights,
                                             const Tick& tick) {
  const Base& base = xs[0][0].base();
  std::vector<std::vector<Poly>> sums(count);
  for (size_t part = 0; part < xs[0].size(); ++part) {
    auto rows = rows_by_part(base, [&](size_t i) {
      std::vector<SharedRow> shared;
      for (Row& row : sum_rows(xs, weights(base[i].modulus), part, base[i]))
        shared.push_back(share(std::move(row)));
      if (tick) tick();
      return shared;
    });
    for (size_t j = 0; j < sums.size(); ++j) sums[j].emplace_back(base, std::move(rows[j]));
  }
  return sums;
}

}  // namespace cyclotome::rlwe

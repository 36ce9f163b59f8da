// Microseconds for each kernel of the active set, on rows that are in the cache if they fit.
// It prints CSV, which kernels.py reads. `make benchmark-kernels` runs it alone, and CYCLOTOME_ISA
// chooses another set.
#include <chrono>
#include <cstdio>
#include <string>
#include <string_view>

#include "base/errors.hpp"
#include "kernels/support.hpp"

namespace cyclotome::testing {
namespace {

constexpr size_t kLength = 16384;

// The best of the runs that fit into a tenth of a second.
template <class Work>
double microseconds(Work work) {
  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(100); Clock::now() < end;) {
    const auto start = Clock::now();
    work();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::micro>(best).count();
}

// `bits` is the size of the prime, or 0 if the kernel has none.
void report(const Table& table, const std::string& kernel, size_t n, int bits, double time) {
  std::printf("%s,%s,%zu,%d,%.3f\n", table.name, kernel.c_str(), n, bits, time);
}

struct Rows {
  Rows(size_t count, size_t n, u64 q) {
    for (size_t i = 0; i < count; ++i) {
      std::ranges::copy(random_words(n, q), rows.emplace_back(n).data());
      pointers.push_back(rows.back().data());
    }
  }
  u64* operator[](size_t i) { return rows[i].data(); }

  std::vector<Row> rows;
  std::vector<const u64*> pointers;
};

#ifdef __x86_64__
// Runs `code` for each r of twelve vector registers. Registers 13 to 15 are free to use.
#define FOR_TWELVE_REGISTERS(code)                                                           \
  asm volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11;" code "; .endr" ::                         \
                   : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

// The time of one transform's butterflies, if step() does this many of them.
template <class Step>
double time_butterflies(size_t n, size_t each, Step step) {
  return microseconds([&] {
    FOR_TWELVE_REGISTERS("vzeroall");
    for (size_t i = 0; i < n / 2 * std::countr_zero(n); i += each) step();
    asm volatile("vzeroupper");
  });
}
#endif

// The arithmetic of one transform's butterflies, in registers and with no long chain, or 0 if it is
// unknown. A butterfly takes three IFMA and two additions, or four FMA and four additions.
struct Limits {
  double multiplications;
  double with_additions;
};

Limits limits([[maybe_unused]] std::string_view set, [[maybe_unused]] size_t n) {
#ifdef __x86_64__
  if (set == "avx512ifma") {
    const auto multiply = [] { FOR_TWELVE_REGISTERS("vpmadd52luq %%zmm14,%%zmm15,%%zmm\\r"); };
    const auto add_too = [] {
      FOR_TWELVE_REGISTERS(
          "vpmadd52luq %%zmm14,%%zmm15,%%zmm\\r;"
          ".if \\r - \\r / 3 * 3; vpaddq %%zmm14,%%zmm15,%%zmm13; .endif");
    };
    return {time_butterflies(n, 32, multiply), time_butterflies(n, 32, add_too)};
  }
  if (set == "avx2") {
    const auto multiply = [] { FOR_TWELVE_REGISTERS("vfmadd231pd %%ymm14,%%ymm15,%%ymm\\r"); };
    const auto add_too = [] {
      FOR_TWELVE_REGISTERS("vfmadd231pd %%ymm14,%%ymm15,%%ymm\\r; vaddpd %%ymm14,%%ymm15,%%ymm13");
    };
    return {time_butterflies(n, 12, multiply), time_butterflies(n, 12, add_too)};
  }
#endif
  return {};
}

void time_transforms(const Table& table) {
  for (size_t n = 4096; n <= kernels::kMaxTransformSize; n *= 2) {
    const auto [multiplications, with_additions] = limits(table.name, n);
    if (multiplications > 0) {
      report(table, "limit", n, 0, multiplications);
      report(table, "limit with additions", n, 0, with_additions);
    }
    for (const int bits : {36, 46, 48, 49, 50}) {
      const u64 q = prime_below(u64{1} << bits, n);
      const Transforms transforms(table, q, n);
      Rows rows(2, n, q);
      report(table, "forward", n, bits,
             microseconds([&] { transforms.forward(rows[1], rows[0]); }));
      report(table, "inverse", n, bits,
             microseconds([&] { transforms.inverse(rows[1], rows[0], 1); }));
    }
  }
}

double time_weighted_sums(const Table& table, u64 q, size_t count, size_t output_count) {
  const Rows in(count, kLength, q);
  Rows out(output_count, kLength, q);
  const Words weights = random_words(count, q);
  std::vector<kernels::Output> outputs;
  for (size_t j = 0; j < output_count; ++j) outputs.push_back({out[j], weights.data(), divisor(q)});
  return microseconds([&] {
    table.weighted_sums(outputs.data(), output_count, in.pointers.data(), count, kLength);
  });
}

// The sums share their first factors, as in key switching.
double time_product_sums(const Table& table, u64 q, size_t count, size_t sum_count) {
  const Rows a(count, kLength, q);
  const Rows b(count * sum_count, kLength, q);
  Rows out(sum_count, kLength, q);
  std::vector<kernels::Products> sums;
  for (size_t j = 0; j < sum_count; ++j) {
    sums.push_back({out[j], nullptr, a.pointers.data(), &b.pointers[j * count], count});
  }
  return microseconds([&] { table.product_sums(sums.data(), sum_count, kLength, divisor(q)); });
}

void time_sums(const Table& table) {
  const auto line = [&](const char* name, auto time, size_t count, size_t outputs) {
    const std::string kernel = text(name, " of ", count, " into ", outputs);
    for (const int bits : {45, 49, 50}) {
      const u64 q = prime_below(u64{1} << bits, kLength);
      report(table, kernel, kLength, bits, time(table, q, count, outputs));
    }
  };
  for (const size_t count : {1, 2, 3, 4, 8}) line("weighted_sums", time_weighted_sums, count, 1);
  for (const size_t count : {7, 13}) line("weighted_sums", time_weighted_sums, count, count);
  for (const size_t count : {1, 2}) line("product_sums", time_product_sums, count, 1);
  for (const size_t count : {3, 6, 12}) line("product_sums", time_product_sums, count, 2);
}

void time_rows(const Table& table) {
  const u64 q = prime_below(u64{1} << 49, kLength);
  Rows rows(6, kLength, q);
  Rows bits(1, kLength, 2);
  const std::vector<double> weights(6, 1 / static_cast<double>(q));
  const Words thresholds = random_words(29, u64{1} << 63);
  std::vector<u32> sources(kLength);
  for (size_t i = 0; i < kLength; ++i) sources[i] = ((i / 8 * 8 * 625) + (~i % 8)) % kLength;
  Row out(kLength);
  u64* to = out.data();
  const auto line = [&](const char* name, int prime_bits, auto work) {
    report(table, name, kLength, prime_bits, microseconds(work));
  };
  line("add", 49, [&] { table.add(to, rows[0], rows[1], kLength, q); });
  line("add_where", 49, [&] { table.add_where(to, rows[0], bits[0], 5, kLength, q); });
  line("gather", 0, [&] { table.gather(to, rows[0], sources.data(), kLength); });
  line("rounded_sum of 6", 49,
       [&] { table.rounded_sum(to, rows.pointers.data(), weights.data(), 6, kLength); });
  line("chacha20", 0, [&] { table.chacha20(to, sources.data(), kLength); });
  line("invert_cdf", 0,
       [&] { table.invert_cdf(to, kLength, thresholds.data(), thresholds.size()); });
}

}  // namespace
}  // namespace cyclotome::testing

int main() try {
  using namespace cyclotome::testing;
  const Table& table = cyclotome::kernels::active();
  std::puts("isa,kernel,n,bits,microseconds");
  time_transforms(table);
  time_sums(table);
  time_rows(table);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}

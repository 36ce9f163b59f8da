#include "kernels/dispatch.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/errors.hpp"

namespace cyclotome::kernels {
namespace {

// What CYCLOTOME_ISA may name, slowest first.
constexpr std::array<std::string_view, 4> kNames = {"portable", "neon", "avx2", "avx512ifma"};

const Table& choose() {
  const char* setting = std::getenv("CYCLOTOME_ISA");
  const std::string_view ceiling = setting != nullptr && *setting != 0 ? setting : kNames.back();
  const auto rank = [](std::string_view name) { return std::ranges::find(kNames, name); };
  if (rank(ceiling) == kNames.end()) {
    throw ParameterError(text("CYCLOTOME_ISA=", ceiling,
                              " names no instruction set. Use portable, ",
                              "avx2, avx512ifma or neon, or leave it unset."));
  }
  std::vector<const Table*> tables = runnable();
  while (rank(tables.back()->name) > rank(ceiling)) tables.pop_back();
  return *tables.back();
}

struct Chosen {
  const Table& table = choose();
  Table wide = for_wide_moduli(table);
};

const Chosen& chosen() {
  static const Chosen both;
  return both;
}

}  // namespace

std::vector<const Table*> runnable() {
  std::vector<const Table*> tables = {&kPortable};
#ifdef CYCLOTOME_HAS_NEON
  tables.push_back(&kFma);
#endif
#ifdef CYCLOTOME_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) tables.push_back(&kFma);
#endif
#ifdef CYCLOTOME_HAS_AVX512IFMA
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512ifma")) {
    tables.push_back(&kAvx512Ifma);
  }
#endif
  return tables;
}

const Table& active() { return chosen().table; }

std::vector<std::string> available() {
  std::vector<std::string> names;
  for (const Table* table : runnable()) names.emplace_back(table->name);
  return names;
}

Table for_wide_moduli([[maybe_unused]] const Table& table) {
#ifdef CYCLOTOME_HAS_AVX2
  if (&table == &kFma) return wide_avx2();
#endif
#ifdef CYCLOTOME_HAS_AVX512IFMA
  if (&table == &kAvx512Ifma) return wide_avx512();
#endif
  return kPortable;
}

const Table& select(u64 largest_modulus, size_t n) {
  const auto& [table, wide] = chosen();
  if (n < table.size_divisor) return kPortable;
  if (largest_modulus >= table.modulus_limit) {
    return largest_modulus < wide.modulus_limit && n % wide.size_divisor == 0 ? wide : kPortable;
  }
  return n % table.size_divisor == 0 ? table : ragged();
}

}  // namespace cyclotome::kernels

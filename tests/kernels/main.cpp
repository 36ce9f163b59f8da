// Checks every set of kernels that this CPU can run. Each argument names a set that must be there.
#include <cfenv>
#include <iostream>
#include <span>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

void check(const Table& table) {
  std::feclearexcept(FE_ALL_EXCEPT);
  check_transforms(table, kernels::kMaxTransformSize);
  check_columns(table);
  check_sums(table);
  check_rounded_sum(table, 128);
  check_rows(table, 640);
  check_complex_layers(table);
  check_chacha20(table);
  check_invert_cdf(table, 640);
  check_any_length(table);
  expect(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == 0, "a double left its normal range");

  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    check_transforms(table, 256);
    if (mode == FE_UPWARD) check_sums(table);
    if (mode == FE_DOWNWARD) check_columns(table);
    check_rounded_sum(table, 128);
    const volatile double tiny = 0x1p-60;
    expect(mode != FE_UPWARD || 1 + tiny > 1, "the caller's rounding mode was not restored");
  }
  std::fesetround(FE_TONEAREST);
}

// The rest of such a set is portable.
void check_wide(const Table& table, size_t longest) {
  std::cout << table.name << ": " << std::flush;
  check_transforms(table, longest);
  check_sums(table);
  check_rows(table, 640);
  check_complex_layers(table);
  std::cout << "passed\n";
}

}  // namespace
}  // namespace cyclotome::testing

int main(int argc, char** argv) try {
  using namespace cyclotome;
  for (const char* name : std::span(argv + 1, argv + argc)) {
    testing::expect(std::ranges::count(kernels::available(), name) == 1, name, " cannot run here");
  }
  for (const kernels::Table* table : kernels::runnable()) {
    std::cout << table->name << ": " << std::flush;
    testing::check(*table);
    std::cout << "passed\n";
    const kernels::Table wide = kernels::for_wide_moduli(*table);
    if (wide.forward != kernels::kPortable.forward)
      testing::check_wide(wide, kernels::kMaxTransformSize);
  }
  testing::check_wide(testing::wide_in_eight_lanes(), 1024);
  return 0;
} catch (const std::exception& error) {
  std::cout << "FAILED: " << error.what() << '\n';
  return 1;
}

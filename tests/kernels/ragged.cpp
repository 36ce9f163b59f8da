// The kernels that dispatch picks for rows of any length.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "kernels/checks.hpp"

namespace cyclotome::testing {
namespace {

// Around one, three and nine times the divisor, which the sums' own blocks do not divide.
constexpr size_t kLengths[] = {1, 7, 127, 128, 129, 136, 255, 384, 389, 1152, 1279};

void check_selected(const Table& table) {
  expect(&kernels::active() == &table, "CYCLOTOME_ISA did not choose this set");
  for (const size_t n : kLengths) {
    const Table& selected = kernels::select(table.modulus_limit - 1, n);
    expect(n < table.size_divisor || selected.columns == table.columns, "a slower set, n=", n);
    check_rows(selected, n);
    check_invert_cdf(selected, n);
    check_short_sums(selected, n);
    check_rounded_sum(selected, n);
    const Table& wide = kernels::select(table.modulus_limit, n);
    expect(wide.forward ==
               (n % 128 == 0 ? kernels::for_wide_moduli(table) : kernels::kPortable).forward,
           "a modulus beyond the set's limit, n=", n);
  }
}

}  // namespace

// A process chooses its active set once, so each set needs its own.
void check_any_length(const Table& table) {
  const pid_t child = fork();
  if (child == 0) {
    setenv("CYCLOTOME_ISA", table.name, 1);
    try {
      check_selected(table);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  expect(child > 0 && waitpid(child, &status, 0) == child && status == 0, "rows of any length");
}

}  // namespace cyclotome::testing

// Squares three encrypted integers, without Python.
#include <iostream>

#include "scheme/context.hpp"
#include "scheme/selection.hpp"

int main() {
  using namespace cyclotome;
  Options options;
  options.scheme = Scheme::kBgv;
  options.t = 65537;
  options.depth = 1;
  const SecretKey secret_key(choose_parameters(options));
  const Context context(secret_key, std::vector<u64>{});

  const std::vector<i64> values = {1, 2, -3};
  const Ciphertext x =
      context.encrypt(*context.instance()->encoder().encode(values, Layout::kSlots));
  const Row squares = secret_key.decrypt(context.multiply(x, x), Layout::kSlots, true);
  for (size_t i = 0; i < values.size(); ++i) {
    std::cout << values[i] << " squared is " << squares.integers()[i] << '\n';
    if (squares.integers()[i] != values[i] * values[i]) return 1;
  }
}

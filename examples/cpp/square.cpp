// Squares three encrypted integers, without Python.
#include <iostream>

#include "exact/evaluator.hpp"
#include "exact/search/selection.hpp"
#include "exact/secret_key.hpp"

int main() {
  using namespace cyclotome;
  using namespace cyclotome::exact;
  Options options;
  options.scheme = Scheme::kBgv;
  options.t = 65537;
  options.circuit.depth = 1;
  const SecretKey secret_key(choose_parameters(options));
  const Context context = secret_key.make_context();

  const std::vector<i64> values = {1, 2, -3};
  const Ciphertext x =
      Encryptor(context).encrypt(*context.tables->encoder().encode(values, Domain::kSlots));
  const Row squares = secret_key.decrypt(Evaluator(context).multiply(x, x), Domain::kSlots, true);
  for (size_t i = 0; i < values.size(); ++i) {
    std::cout << values[i] << " squared is " << squares.integers()[i] << '\n';
    if (squares.integers()[i] != values[i] * values[i]) return 1;
  }
}

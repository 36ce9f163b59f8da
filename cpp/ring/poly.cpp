#include "ring/poly.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"

namespace cyclotome {

Poly::Poly(Base base, std::vector<SharedRow> rows)
    : base_(std::move(base)), rows_(std::move(rows)) {
  require(rows_.size() == base_.size(), "a polynomial has a row for each prime");
}

Poly::Poly(Base base, const std::function<SharedRow(const Prime&)>& make_row)
    : base_(std::move(base)), rows_(base_.size()) {
  for (size_t i = 0; i < rows_.size(); ++i) rows_[i] = make_row(base_[i]);
}

LazyParts lazy(std::vector<Poly> parts) {
  return [parts = std::move(parts)](const Prime& prime) {
    LazyRows rows;
    for (const Poly& part : parts) rows.push_back(part.at(prime));
    if (parts.empty()) return rows;
    const Base& base = parts[0].base();
    if (const size_t next = base.index(prime) + 1; next < base.size()) {
      rows.back().precede(parts[0].row(base[next])->data());
    }
    return rows;
  };
}

LazyParts hand_out(Base base, std::vector<LazyRows> waiting) {
  return [base = std::move(base), waiting = std::make_shared<std::vector<LazyRows>>(
                                      std::move(waiting))](const Prime& prime) {
    const size_t i = base.index(prime);
    LazyRows rows = std::exchange((*waiting)[i], {});
    require(!rows.empty(), "a chain asks for each prime once");
    if (i + 1 < base.size() && !(*waiting)[i + 1].empty()) {
      rows.back().precede((*waiting)[i + 1][0].first_rows().first);
    }
    return rows;
  };
}

LazyParts scale(LazyParts parts, Ratio weight) {
  return [parts = std::move(parts), weight = std::move(weight)](const Prime& prime) {
    LazyRows rows = parts(prime);
    const u64 residue = weight.modulo(prime.modulus);
    for (LazyRow& row : rows) row *= residue;
    return rows;
  };
}

LazyParts add(LazyParts a, LazyParts b) {
  return [a = std::move(a), b = std::move(b)](const Prime& prime) {
    LazyRows sums = a(prime);
    const LazyRows others = b(prime);
    for (size_t i = 0; i < others.size(); ++i) {
      if (i < sums.size()) {
        sums[i] += others[i];
      } else {
        sums.push_back(others[i]);
      }
    }
    return sums;
  };
}

std::vector<Poly> compute(const LazyParts& parts, const Base& base) {
  std::vector<std::vector<SharedRow>> rows;
  for (size_t i = 0; i < base.size(); ++i) {
    const LazyRows here = parts(base[i]);
    rows.resize(here.size());
    for (size_t part = 0; part < here.size(); ++part) rows[part].push_back(here[part].publish());
  }
  std::vector<Poly> polys;
  polys.reserve(rows.size());
  for (std::vector<SharedRow>& part : rows) polys.emplace_back(base, std::move(part));
  return polys;
}

LazyRows product_sums(const Prime& prime, const std::vector<Products>& sums) {
  LazyRows results;
  std::vector<std::vector<const u64*>> factors(sums.size());
  std::vector<kernels::Products> jobs;
  size_t n = 0;
  for (const auto& [a, b, addend] : sums) {
    require(!a.empty() && a.size() == b.size(), "a sum of products takes pairs");
    n = a[0]->size();
    std::vector<const u64*>& words = factors[jobs.size()];
    Secrecy secrecy = Secrecy::kPublic;
    for (const std::vector<SharedRow>* side : {&a, &b}) {
      for (const SharedRow& row : *side) {
        words.push_back(row->data());
        secrecy = std::max(secrecy, row->secrecy());
      }
    }
    const auto out = std::make_shared<Row>(n, secrecy);
    jobs.push_back({out->data(), addend ? addend->data() : nullptr, words.data(),
                    words.data() + a.size(), a.size()});
    results.emplace_back(prime, out);
  }
  kernels::select(prime.value(), n)
      .product_sums(jobs.data(), jobs.size(), n, kernels::divisor(prime.modulus));
  return results;
}

LazyRow product(const Prime& prime, const SharedRow& a, const SharedRow& b) {
  return product_sums(prime, {{{a}, {b}}})[0];
}

SharedRow permute(const Row& a, const Permutation& sources) {
  require(sources.size() == a.size(), "an automorphism permutes n evaluations");
  Row out(a.size(), a.secrecy());
  kernels::select(0, a.size()).gather(out.data(), a.data(), sources.data(), a.size());
  return share(std::move(out));
}

SharedRow expand_seed(const Seed& seed, const Prime& prime, size_t n) {
  Row row(n);
  sample_uniform(seed, prime.value(), row.words());
  return share(std::move(row));
}

}  // namespace cyclotome

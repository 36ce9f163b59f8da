#include "ring/poly.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"

namespace cyclotome {

Poly::Poly(Base base, std::vector<SharedRow> rows, Form form)
    : base_(std::move(base)), rows_(std::move(rows)), form_(form) {
  require(rows_.size() == base_.size(), "a polynomial has a row for each prime");
}

Poly::Poly(Base base, const std::function<SharedRow(const Prime&)>& make_row)
    : base_(std::move(base)), rows_(base_.size()) {
  for_each_row(rows_.size(), base_.n(), [&](size_t i) { rows_[i] = make_row(base_[i]); });
}

LazyParts lazy(std::vector<Poly> parts) {
  return [parts = std::move(parts)](const Prime& prime) {
    LazyRows rows;
    for (const Poly& part : parts) rows.push_back(part.at(prime));
    if (parts.empty()) return rows;
    const Base& base = parts[0].base();
    if (const size_t next = base.index(prime) + 1; next < base.size()) {
      rows.back().prefetch_next(parts[0].row(base[next])->data());
    }
    return rows;
  };
}

LazyParts take_once(Base base, std::vector<LazyRows> waiting) {
  for (size_t i = 1; i < waiting.size(); ++i) {
    if (waiting[i - 1].empty() || waiting[i].empty()) continue;
    waiting[i - 1].back().prefetch_next(waiting[i][0].first_rows().first);
  }
  return [base = std::move(base), waiting = std::make_shared<std::vector<LazyRows>>(
                                      std::move(waiting))](const Prime& prime) {
    LazyRows rows = std::exchange((*waiting)[base.index(prime)], {});
    require(!rows.empty(), "a chain asks for each prime once");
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

std::vector<std::vector<SharedRow>> rows_by_part(
    const Base& base, const std::function<std::vector<SharedRow>(size_t)>& rows_at) {
  std::vector<std::vector<SharedRow>> by_prime(base.size());
  for_each_row(base.size(), base.n(), [&](size_t i) { by_prime[i] = rows_at(i); });
  std::vector<std::vector<SharedRow>> parts;
  for (std::vector<SharedRow>& rows : by_prime) {
    parts.resize(rows.size());
    for (size_t part = 0; part < rows.size(); ++part) parts[part].push_back(std::move(rows[part]));
  }
  return parts;
}

std::vector<Poly> compute(const LazyParts& parts, const Base& base, Form form) {
  const auto published = [&](size_t i) {
    std::vector<SharedRow> rows;
    for (const LazyRow& row : parts(base[i])) rows.push_back(row.publish(form));
    return rows;
  };
  std::vector<Poly> polys;
  for (auto& rows : rows_by_part(base, published)) polys.emplace_back(base, std::move(rows), form);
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

LazyParts permute(LazyParts parts, const Permutation& sources) {
  return [parts = std::move(parts), &sources](const Prime& prime) {
    LazyRows rows = parts(prime);
    for (LazyRow& row : rows) row = {prime, permute(*row.compute(), sources)};
    return rows;
  };
}

SharedRow expand_seed(const Seed& seed, const Prime& prime, size_t n) {
  Row row(n);
  sample_uniform(seed, prime.value(), row.words());
  return share(std::move(row));
}

}  // namespace cyclotome

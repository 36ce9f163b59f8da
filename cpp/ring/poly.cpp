#include "ring/poly.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "kernels/dispatch.hpp"
#include "random/samplers.hpp"
#include "ring/short_row.hpp"

namespace cyclotome {
namespace {

// Hands the kernel one stretch of each row. A short row is expanded for that stretch alone, so that
// it takes no memory traffic.
class Stretch {
 public:
  Stretch(const std::vector<Products>& sums, size_t n) : n_(n) {
    for (const Products& sum : sums) {
      for (const SharedRow& row : sum.b) {
        if (row->size() < n) tiles_.try_emplace(row.get(), std::min(n, kTileWords), row->secrecy());
      }
    }
  }

  size_t size() const { return tiles_.empty() ? n_ : std::min(n_, kTileWords); }

  void move_to(size_t first) {
    first_ = first;
    for (auto& [row, tile] : tiles_) expand_runs(tile.words(), *row, first, n_);
  }

  const u64* of(const SharedRow& row) const {
    if (!row) return nullptr;
    return row->size() < n_ ? tiles_.at(row.get()).data() : row->data() + first_;
  }

 private:
  static constexpr size_t kTileWords = 512;

  size_t n_;
  size_t first_ = 0;
  std::map<const Row*, Row> tiles_;
};

}  // namespace

Poly::Poly(Base base, std::vector<SharedRow> rows, Form form)
    : base_(std::move(base)), rows_(std::move(rows)), form_(form) {
  require(rows_.size() == base_.size(), "a polynomial has a row for each prime");
}

Poly::Poly(Base base, const RowAt& make_row) : base_(std::move(base)), rows_(base_.size()) {
  for_each_row(rows_.size(), base_.n(), [&](size_t i) { rows_[i] = make_row(base_[i]); });
}

Poly from_short_rows(const Base& base, const RowAt& rows) {
  const auto expanded = [&](const Prime& prime) {
    SharedRow row = rows(prime);
    if (row->size() == base.n()) return row;
    Row whole(base.n(), row->secrecy());
    expand_runs(whole.words(), *row, 0, base.n());
    return share(std::move(whole));
  };
  return {base, expanded};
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
  std::vector<Row> totals;
  totals.reserve(sums.size());
  size_t factor_count = 0;
  for (const auto& [a, b, _] : sums) {
    require(!a.empty() && a.size() == b.size(), "a sum of products takes pairs");
    Secrecy secrecy = Secrecy::kPublic;
    for (size_t i = 0; i < a.size(); ++i) {
      secrecy = std::max({secrecy, a[i]->secrecy(), b[i]->secrecy()});
    }
    totals.emplace_back(a[0]->size(), secrecy);
    factor_count += 2 * a.size();
  }

  const size_t n = totals[0].size();
  Stretch stretch(sums, n);
  std::vector<const u64*> factors(factor_count);
  std::vector<kernels::Products> jobs(sums.size());
  for (size_t first = 0; first < n; first += stretch.size()) {
    stretch.move_to(first);
    const u64** words = factors.data();
    for (size_t j = 0; j < sums.size(); ++j) {
      const auto& [a, b, addend] = sums[j];
      for (size_t i = 0; i < a.size(); ++i) {
        words[i] = stretch.of(a[i]);
        words[a.size() + i] = stretch.of(b[i]);
      }
      jobs[j] = {&totals[j][first], stretch.of(addend), words, words + a.size(), a.size()};
      words += 2 * a.size();
    }
    kernels::select(prime.value(), n)
        .product_sums(jobs.data(), jobs.size(), stretch.size(), kernels::divisor(prime.modulus));
  }

  LazyRows results;
  results.reserve(totals.size());
  for (Row& total : totals) results.emplace_back(prime, share(std::move(total)));
  return results;
}

void add_up(const Prime& prime, std::vector<Products>& sums) {
  std::vector<Products> pending;
  std::ranges::copy_if(sums, std::back_inserter(pending), [](auto& x) { return !x.a.empty(); });
  const LazyRows totals = product_sums(prime, pending);
  auto total = totals.begin();
  for (Products& sum : sums) {
    if (!sum.a.empty()) sum = {{}, {}, (total++)->compute()};
  }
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

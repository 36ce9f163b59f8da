#include "multiparty/committee.hpp"

#include "base/errors.hpp"

namespace cyclotome::multiparty {

Cascade derive(const Seed& key, const Seed& common, Purpose purpose) {
  return Cascade(key).add(static_cast<u64>(purpose)).add_all(common);
}

Seed joint_fingerprint(const Seed& common) {
  Seed fingerprint = derive({}, common, Purpose::kFingerprint).stream().seed();
  fingerprint.back() = 0;
  return fingerprint;
}

rlwe::Secret Committee::secret(const Seed& own, const Base& base) const {
  Stream stream = derive(own, Purpose::kSecret).stream();
  return {base, stream};
}

void Committee::check_member(size_t party, PairKeys pair_keys) const {
  require(party < parties() && pair_keys.size() == parties(),
          "a party has a number below the count of parties, and a key for each");
}

}  // namespace cyclotome::multiparty

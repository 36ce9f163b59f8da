#include "random/stream.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "base/errors.hpp"
#include "base/row.hpp"
#include "kernels/dispatch.hpp"

namespace cyclotome {
namespace {

constexpr size_t kCounter = 12;
constexpr size_t kBlockWords = 8;

// A key from the operating system, wiped when it goes out of scope.
struct SystemKey {
  SystemKey() {
    if (getentropy(seed.data(), sizeof seed) != 0) {
      throw std::system_error(errno, std::generic_category(), "the system gave no randomness");
    }
  }
  SystemKey(const SystemKey&) = delete;
  SystemKey& operator=(const SystemKey&) = delete;
  ~SystemKey() { wipe(seed.data(), sizeof seed); }

  Seed seed{};
};

}  // namespace

Stream::Stream(const Seed& key, u64 nonce)
    : state_{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574} {  // "expand 32-byte k"
  const auto put = [&](size_t at, u64 word) {
    state_[at] = static_cast<u32>(word);
    state_[at + 1] = static_cast<u32>(word >> 32);
  };
  for (size_t i = 0; i < key.size(); ++i) put(4 + (2 * i), key[i]);
  put(14, nonce);
}

Stream::~Stream() { wipe(state_.data(), sizeof state_); }

void Stream::fill_batches(u64* out, size_t count) {
  const size_t blocks = count / kBlockWords;
  require(blocks <= std::numeric_limits<u32>::max() - state_[kCounter], "a stream ends at 256 GiB");
  kernels::active().chacha20(out, state_.data(), count);
  state_[kCounter] += static_cast<u32>(blocks);
}

void Stream::fill(std::span<u64> words) {
  const size_t rest = words.size() % kBatchWords;
  fill_batches(words.data(), words.size() - rest);
  if (rest == 0) return;
  Row batch(kBatchWords, Secrecy::kSecret);
  fill_batches(batch.data(), kBatchWords);
  std::copy_n(batch.data(), rest, words.last(rest).begin());
}

Seed Stream::seed() {
  Seed seed{};
  fill(seed);
  return seed;
}

Stream Entropy::stream() const {
  if (seed_) return {*seed_, streams_given_++};
  return {SystemKey().seed, 0};
}

}  // namespace cyclotome

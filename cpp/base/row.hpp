// Rows: aligned, pooled buffers, each for a polynomial's residues modulo one prime (an RNS limb).
#pragma once

#include <memory>
#include <span>

#include "base/types.hpp"

namespace cyclotome {

// A secret row is wiped when it is released.
enum class Secrecy : std::uint8_t { kPublic, kSecret };

struct Slab;

// Uninitialised words on a 64-byte boundary. Long rows come from a bounded pool, so that a steady
// computation takes no page faults.
class Row {
 public:
  Row() = default;
  explicit Row(size_t size, Secrecy secrecy = Secrecy::kPublic);
  Row(Row&& other) noexcept { swap(other); }
  Row& operator=(Row&& other) noexcept {
    swap(other);
    return *this;
  }
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;
  ~Row();

  Row copy() const;
  size_t size() const { return size_; }
  Secrecy secrecy() const { return secrecy_; }
  u64* data() { return words_; }
  const u64* data() const { return words_; }
  u64& operator[](size_t i) { return words_[i]; }
  u64 operator[](size_t i) const { return words_[i]; }
  std::span<u64> words() { return {words_, size_}; }
  std::span<const u64> words() const { return {words_, size_}; }

  // The same words as two's-complement integers.
  std::span<i64> integers() { return {reinterpret_cast<i64*>(words_), size_}; }
  std::span<const i64> integers() const { return {reinterpret_cast<const i64*>(words_), size_}; }
  // And as doubles.
  std::span<double> reals() { return {reinterpret_cast<double*>(words_), size_}; }
  std::span<const double> reals() const { return {reinterpret_cast<const double*>(words_), size_}; }

 private:
  void swap(Row& other) noexcept;

  u64* words_ = nullptr;
  size_t size_ = 0;
  Slab* slab_ = nullptr;
  Secrecy secrecy_ = Secrecy::kPublic;
};

// A finished row, which any number of polynomials may hold.
using SharedRow = std::shared_ptr<const Row>;

inline SharedRow share(Row row) { return std::make_shared<const Row>(std::move(row)); }

// Returns the memory of released rows to the system, from the pool and from the heap.
void release_free_rows();

// Asks for huge pages under fresh memory, where the system has them. Filling it then takes far
// fewer page faults.
void prefer_huge_pages(void* memory, size_t bytes);

// Zeroes memory in a way that the compiler cannot drop.
void wipe(void* memory, size_t bytes);

}  // namespace cyclotome

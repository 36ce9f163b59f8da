// Working memory for the FMA kernels, which cannot share the standard containers' code.
#pragma once

#include "kernels/table.hpp"

namespace cyclotome::kernels::fma {

// Zeroed when it is freed, as it may hold secrets.
template <class T>
class Scratch {
 public:
  explicit Scratch(size_t size) : items_(new T[size]), size_(size) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    __builtin_memset(static_cast<void*>(items_), 0, size_ * sizeof(T));
    asm volatile("" : : "r"(items_) : "memory");
    delete[] items_;
  }

  T* data() const { return items_; }
  T& operator[](size_t i) const { return items_[i]; }

 private:
  T* items_;
  size_t size_;
};

}  // namespace cyclotome::kernels::fma

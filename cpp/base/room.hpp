// A test for free memory, to run before code that aborts if an allocation fails.
#pragma once

#include <sys/mman.h>

#include "base/types.hpp"

namespace cyclotome {

// Whether the process may map so many more bytes now. No page is touched.
inline bool has_room(size_t bytes) {
  void* probe =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

}  // namespace cyclotome

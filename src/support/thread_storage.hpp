// Thread-local storage, taken while a lack of memory can still be reported.
#pragma once

#include <array>
#include <new>
#include <span>

#include "base/room.hpp"

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
#include <link.h>

// Of the ELF ABI for thread-local storage. It takes a library's number and an offset.
extern "C" void* __tls_get_addr(size_t* index);  // NOLINT(bugprone-reserved-identifier)
#define CYCLOTOME_HAS_LAZY_TLS
#endif

namespace cyclotome::bindings {

// Throws std::bad_alloc unless malloc could give so many bytes, even if it must map a new block.
inline void require_room(size_t bytes) {
  constexpr size_t kMallocStep = size_t{1} << 20;
  if (!has_room(bytes + kMallocStep)) throw std::bad_alloc();
}

// glibc allocates a library's thread-local variables when a thread first uses one, and ends the
// process if it cannot. NumPy, NTL, pybind11 and C++ exceptions all have some. This allocates all
// that the calling thread lacks, or throws std::bad_alloc. Call it under the GIL, so that Python
// does not fork while the list of libraries is locked.
inline void allocate_thread_storage() {
#ifdef CYCLOTOME_HAS_LAZY_TLS
  struct Survey {
    size_t loads = 0;  // of libraries, since the process began
    size_t bytes = 0;
    std::array<size_t, 64> libraries{};  // fixed, as nothing may be thrown through glibc
    size_t count = 0;
  };
  thread_local size_t loads_seen = 0;
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* data) {
    Survey& survey = *static_cast<Survey*>(data);
    survey.loads = library->dlpi_adds;
    if (survey.loads == loads_seen) return 1;
    if (library->dlpi_tls_modid == 0 || library->dlpi_tls_data != nullptr) return 0;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type == PT_TLS) survey.bytes += segment.p_memsz;
    }
    survey.libraries[survey.count++] = library->dlpi_tls_modid;
    return survey.count == survey.libraries.size() ? 1 : 0;
  };
  Survey survey;
  dl_iterate_phdr(visit, &survey);
  if (survey.count > 0) require_room(survey.bytes);
  for (const size_t library : std::span(survey.libraries).first(survey.count)) {
    size_t index[] = {library, 0};
    __tls_get_addr(index);
  }
  if (survey.count < survey.libraries.size())
    loads_seen = survey.loads;  // else the next call does the rest
#endif
}

}  // namespace cyclotome::bindings

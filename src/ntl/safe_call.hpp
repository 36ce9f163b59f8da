// Calls into NTL that never abort the process, and leave no lock held in a forked child.
#pragma once

#include <functional>

namespace cyclotome::ntl {

// Once, before any call.
void install_handlers();

// Runs `work`, which must not need the GIL. Where NTL or GMP would abort, it throws std::bad_alloc
// for a lack of memory, and std::runtime_error for anything else. A fork waits for it to end, since
// NTL builds its tables under locks.
void call_safely(const std::function<void()>& work);

}  // namespace cyclotome::ntl

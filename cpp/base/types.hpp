// The engine's integer types.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cyclotome {

using std::ptrdiff_t;
using std::size_t;
using i64 = std::int64_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
__extension__ using u128 = unsigned __int128;

}  // namespace cyclotome

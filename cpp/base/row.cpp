#include "base/row.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <new>
#include <utility>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/fork_safe_lock.hpp"

namespace cyclotome {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kSlabBytes = size_t{8} << 20;
// Idle slabs are kept up to this many, or twice those in use: the temporaries of an operation are
// smaller than its key and operands together.
constexpr size_t kIdleSlabsKept = 64;
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMinPooledWords = ~size_t{0};  // the pool would hide overruns from the sanitizer
#else
constexpr size_t kMinPooledWords = 1024;
#endif
constexpr size_t kMaxPooledWords = size_t{1} << 17;
// Rows of a power-of-two size would all start in one cache set; this gap spreads them.
constexpr size_t kGapWords = 5 * kLineBytes / sizeof(u64);

}  // namespace

// One mapping, on huge pages where the system has them, cut into rows of one size.
struct Slab {
  explicit Slab(size_t words)
      : row_words(words),
        memory(mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)) {
    if (memory == MAP_FAILED) throw std::bad_alloc();
    prefer_huge_pages(memory, kSlabBytes);
  }
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;
  ~Slab() { munmap(memory, kSlabBytes); }

  size_t stride() const { return ((row_words + 7) / 8 * 8) + kGapWords; }
  size_t capacity() const { return kSlabBytes / sizeof(u64) / stride(); }

  size_t row_words;
  void* memory;
  size_t rows_out = 0;
};

namespace {

class Pool {
 public:
  // Never destroyed: rows may outlive static destructors. It is made under the pool's lock, since a
  // local static's guard could be held across a fork.
  static Pool& instance(const ForkSafeLock<Pool>& /*held*/) {
    static Pool* pool = nullptr;
    if (pool == nullptr) pool = new Pool;
    return *pool;
  }

  using Place = std::pair<Slab*, u64*>;

  // The row that came back last goes out first, since it may still be in the cache.
  Place take(size_t words) {
    SizeClass& size_class = size_classes_[words];
    if (size_class.free.empty()) add_slab(size_class, std::make_unique<Slab>(words));
    const Place place = size_class.free.back();
    size_class.free.pop_back();
    if (place.first->rows_out++ == 0) std::erase(idle_, place.first);
    return place;
  }

  void give(Slab* slab, u64* row) noexcept {
    size_class_of(slab).free.emplace_back(slab, row);
    if (--slab->rows_out == 0) idle_.push_back(slab);
    while (idle_.size() > std::max(kIdleSlabsKept, 2 * (slab_count_ - idle_.size()))) {
      unmap_oldest_idle();
    }
  }

  void release() {
    while (!idle_.empty()) unmap_oldest_idle();
    for (auto& [words, size_class] : size_classes_) discard_pages(size_class.free);
  }

 private:
  struct SizeClass {
    std::vector<Place> free;  // with room for all rows, so that give() never allocates
    size_t row_count = 0;
  };

  void add_slab(SizeClass& size_class, std::unique_ptr<Slab> fresh) {
    idle_.reserve(std::bit_ceil(slab_count_ + 1));
    size_class.free.reserve(std::bit_ceil(size_class.row_count + fresh->capacity()));
    Slab* slab = fresh.release();
    ++slab_count_;
    size_class.row_count += slab->capacity();
    for (size_t i = slab->capacity(); i-- > 0;) {
      size_class.free.emplace_back(slab, static_cast<u64*>(slab->memory) + (i * slab->stride()));
    }
  }

  void unmap_oldest_idle() {
    --slab_count_;
    const std::unique_ptr<Slab> oldest(idle_.front());
    idle_.erase(idle_.begin());
    SizeClass& size_class = size_class_of(oldest.get());
    size_class.row_count -=
        std::erase_if(size_class.free, [&](Place at) { return at.first == oldest.get(); });
  }

  // Returns the whole pages within each run of free rows to the system, even from a slab in use.
  static void discard_pages(std::vector<Place>& free) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    std::ranges::sort(free);
    for (auto run = free.begin(); run != free.end();) {
      const auto [slab, first] = *run;
      u64* end = first;
      for (; run != free.end() && *run == Place(slab, end); ++run) end += slab->stride();
      void* start = first;
      size_t bytes = (end - first) * sizeof(u64);
      if (std::align(page, page, start, bytes) != nullptr) {
        madvise(start, bytes / page * page, MADV_DONTNEED);
      }
    }
  }

  SizeClass& size_class_of(const Slab* slab) { return size_classes_.find(slab->row_words)->second; }

  std::map<size_t, SizeClass> size_classes_;  // by row size
  std::vector<Slab*> idle_;                   // oldest first
  size_t slab_count_ = 0;
};

}  // namespace

Row::Row(size_t size, Secrecy secrecy) : size_(size), secrecy_(secrecy) {
  if (size >= kMinPooledWords && size <= kMaxPooledWords) {
    const ForkSafeLock<Pool> lock;
    std::tie(slab_, words_) = Pool::instance(lock).take(size);
  } else {
    words_ = static_cast<u64*>(::operator new(size * sizeof(u64), std::align_val_t{kLineBytes}));
  }
}

Row::~Row() {
  if (words_ == nullptr) return;
  if (secrecy_ == Secrecy::kSecret) wipe(words_, size_ * sizeof(u64));
  if (slab_ != nullptr) {
    const ForkSafeLock<Pool> lock;
    Pool::instance(lock).give(slab_, words_);
  } else {
    ::operator delete(words_, std::align_val_t{kLineBytes});
  }
}

Row Row::copy() const {
  Row other(size_, secrecy_);
  std::ranges::copy(words(), other.data());
  return other;
}

void Row::swap(Row& other) noexcept {
  std::swap(words_, other.words_);
  std::swap(size_, other.size_);
  std::swap(slab_, other.slab_);
  std::swap(secrecy_, other.secrecy_);
}

void release_free_rows() {
  {
    const ForkSafeLock<Pool> lock;
    Pool::instance(lock).release();
  }
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
#endif
}

void wipe(void* memory, size_t bytes) {
  std::memset(memory, 0, bytes);
  asm volatile("" : : "r"(memory) : "memory");
}

}  // namespace cyclotome

#include "base/row.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace cyclotome {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kSlabBytes = size_t{8} << 20;
constexpr size_t kMostIdleSlabs = 64;
constexpr size_t kLeastPooledWords = 1024;
constexpr size_t kMostPooledWords = size_t{1} << 17;
// Rows of a power-of-two size would all start in one cache set; this gap spreads them.
constexpr size_t kGapWords = 5 * kLineBytes / sizeof(u64);

}  // namespace

// One mapping, on huge pages where the system has them, cut into rows of one size.
struct Slab {
  explicit Slab(size_t words)
      : row_words(words),
        memory(mmap(nullptr, kSlabBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)) {
    if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(memory, kSlabBytes, MADV_HUGEPAGE);
#endif
    const size_t stride = ((words + 7) / 8 * 8) + kGapWords;
    capacity = kSlabBytes / sizeof(u64) / stride;
    for (size_t i = capacity; i-- > 0;) free.push_back(static_cast<u64*>(memory) + (i * stride));
  }
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;
  ~Slab() { munmap(memory, kSlabBytes); }

  bool idle() const { return free.size() == capacity; }

  size_t row_words;
  void* memory;
  size_t capacity = 0;
  std::vector<u64*> free;
};

namespace {

class Pool {
 public:
  // Never destroyed: rows may outlive static destructors.
  static Pool& instance() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  std::pair<Slab*, u64*> take(size_t words) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[words];
    if (shelf.open.empty()) {
      shelf.open.reserve(shelf.slab_count + 1);  // so that give() never allocates
      shelf.open.push_back(new Slab(words));
      ++shelf.slab_count;
    } else if (shelf.open.back()->idle()) {
      std::erase(idle_, shelf.open.back());
    }
    Slab* slab = shelf.open.back();
    u64* row = slab->free.back();
    slab->free.pop_back();
    if (slab->free.empty()) shelf.open.pop_back();
    return {slab, row};
  }

  void give(Slab* slab, u64* row) noexcept {
    const std::scoped_lock lock(mutex_);
    if (slab->free.empty()) shelf_of(slab).open.push_back(slab);
    slab->free.push_back(row);
    if (slab->idle()) idle_.push_back(slab);
    if (idle_.size() > kMostIdleSlabs) {
      const std::unique_ptr<Slab> oldest(idle_.front());
      idle_.erase(idle_.begin());
      std::erase(shelf_of(oldest.get()).open, oldest.get());
      --shelf_of(oldest.get()).slab_count;
    }
  }

 private:
  struct Shelf {
    std::vector<Slab*> open;  // the slabs with a free row
    size_t slab_count = 0;
  };

  Pool() {
    idle_.reserve(kMostIdleSlabs + 1);
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  Shelf& shelf_of(const Slab* slab) { return shelves_.find(slab->row_words)->second; }

  std::mutex mutex_;
  std::map<size_t, Shelf> shelves_;  // by row size
  std::vector<Slab*> idle_;          // oldest first
};

}  // namespace

Row::Row(size_t size, Secrecy secrecy) : size_(size), secrecy_(secrecy) {
  if (size >= kLeastPooledWords && size <= kMostPooledWords) {
    std::tie(slab_, words_) = Pool::instance().take(size);
  } else {
    words_ = static_cast<u64*>(::operator new(size * sizeof(u64), std::align_val_t{kLineBytes}));
  }
}

Row::~Row() {
  if (words_ == nullptr) return;
  if (secrecy_ == Secrecy::kSecret) wipe(words_, size_ * sizeof(u64));
  if (slab_ != nullptr) {
    Pool::instance().give(slab_, words_);
  } else {
    ::operator delete(words_, std::align_val_t{kLineBytes});
  }
}

void Row::swap(Row& other) noexcept {
  std::swap(words_, other.words_);
  std::swap(size_, other.size_);
  std::swap(slab_, other.slab_);
  std::swap(secrecy_, other.secrecy_);
}

void wipe(void* memory, size_t bytes) {
  std::memset(memory, 0, bytes);
  asm volatile("" : : "r"(memory) : "memory");
}

}  // namespace cyclotome

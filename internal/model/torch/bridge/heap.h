// A heap for large CPU tensors alone. In malloc's they lie among libtorch's cached kernels, which come and go slowly
// and split the free space, so that a process grows for thousands of photos. Here each pass leaves the heap as it
// found it.
#pragma once

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

class TensorHeap final : public c10::Allocator {
public:
  // It is never destroyed, since tensors can outlive main.
  static TensorHeap &only() {
    static auto *heap = new TensorHeap;
    return *heap;
  }

  c10::DataPtr allocate(size_t size) override {
    void *data = size >= smallest && size < capacity ? take(size) : nullptr;
    if (data == nullptr) data = c10::alloc_cpu(size);
    return {data, data, raw_deleter(), c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override {
    return [](void *data) { only().give_back(static_cast<char *>(data)); };
  }

  void copy_data(void *to, const void *from, size_t size) const override { default_copy_data(to, from, size); }

  // Returns the pages that hold no tensor to the kernel.
  void trim() {
    const std::lock_guard lock(mutex);
    for (auto [start, end] : gaps) {
      const size_t first = round_up(start, page), last = end / page * page;
      if (first < last) madvise(base + first, last - first, MADV_DONTNEED);
    }
  }

private:
  // A block's size stands in front of it, in a header that keeps libtorch's alignment.
  static constexpr size_t smallest = 64 << 10, header = 64;

  const size_t page = getpagesize();
  size_t capacity = sysconf(_SC_PHYS_PAGES) * page;
  char *const base = static_cast<char *>(
      mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<size_t, size_t> gaps; // from each one's start to its end
  std::mutex mutex;

  // The range is only addresses until it is used. Where even those are limited, malloc serves everything.
  TensorHeap() {
    if (base == MAP_FAILED) capacity = 0;
    // Huge pages spare large tensors most of their page faults.
    madvise(base, capacity, MADV_HUGEPAGE);
    gaps[0] = capacity;
  }

  static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

  // Takes from the lowest gap that is large enough.
  void *take(size_t size) {
    size = header + round_up(size, header);
    const std::lock_guard lock(mutex);
    for (auto [start, end] : gaps) {
      if (end - start < size) continue;
      gaps.erase(start);
      if (start + size < end) gaps[start + size] = end;
      *reinterpret_cast<size_t *>(base + start) = size;
      return base + start + header;
    }
    return nullptr;
  }

  void give_back(char *data) {
    if (data < base || size_t(data - base) >= capacity) return c10::free_cpu(data);
    const size_t start = data - header - base;
    size_t end = start + *reinterpret_cast<size_t *>(base + start);
    const std::lock_guard lock(mutex);
    if (auto after = gaps.extract(end)) end = after.mapped();
    const auto next = gaps.lower_bound(start);
    const bool joins = next != gaps.begin() && std::prev(next)->second == start;
    gaps[joins ? std::prev(next)->first : start] = end;
  }
};

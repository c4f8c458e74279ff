// gotch's C++ and our additions, as one shared library: the Go binary then depends on no libtorch ABI.
#include <torch/torch.h>

// gotch wraps three private operations whose signatures changed after libtorch 2.1.
namespace torch {
template <class... A> Tensor _cslt_sparse_mm(A &&...) { throw std::logic_error("not available"); }
template <class... A> std::tuple<Tensor, Tensor> _scaled_mm(A &&...) { throw std::logic_error("not available"); }
template <class... A> std::tuple<Tensor, Tensor> _scaled_mm_out(A &&...) { throw std::logic_error("not available"); }
} // namespace torch

#include "torch_api.cpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../bridge.h"
#include "heap.h"

extern "C" void omp_set_num_threads(int);
extern "C" void kmp_set_blocktime(int) __attribute__((weak));

namespace {

__attribute__((constructor)) void reuse_memory() {
  c10::SetCPUAllocator(&TensorHeap::only(), 1);
  // Every photo and product needs the same large buffers. By default glibc returns them to the kernel each time, and
  // keeps a heap for each of the many threads that Go calls from.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  // oneDNN keeps a kernel for each layer and input size, for the process and again for each thread. Larger caches
  // gain no speed, and go on filling for thousands of photos.
  setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "512", 0);
  setenv("LRU_CACHE_CAPACITY", "64", 0);
}

// cuDNN's attention compiles a plan for each new length of sequence, and captions come in every length.
__attribute__((constructor)) void avoid_cudnn_attention() { at::globalContext().setSDPUseCuDNN(false); }

at::Tensor &held(void *handle) { return *static_cast<at::Tensor *>(handle); }

} // namespace

void waldo_set_threads(int threads) {
  // libtorch resets a thread's count on its first parallel operation, so let that happen first.
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(threads);
  // LLVM's idle threads would spin for 200 ms, on cores that the servers and other models need.
  if (kmp_set_blocktime) kmp_set_blocktime(1);
}

void waldo_set_autocast(int enabled) {
  at::autocast::set_autocast_dtype(at::kCUDA, at::kBFloat16);
  at::autocast::set_autocast_enabled(at::kCUDA, enabled);
  at::autocast::clear_cache();
}

int waldo_built_for_cuda(void) { return at::detail::getCUDAHooks().hasCUDART(); }

void waldo_trim(void) { TensorHeap::only().trim(); }

void waldo_seed(int64_t seed) { torch::manual_seed(seed); }

void *waldo_map(int file, int64_t start, int64_t size) {
  const int64_t lead = start % getpagesize(), length = lead + size + 1;
  char *pages = static_cast<char *>(mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file, start - lead));
  if (pages == MAP_FAILED) {
    torch_last_err = strdup(strerror(errno));
    return nullptr;
  }
  return new at::Tensor(at::from_blob(pages + lead, {size}, [=](void *) { munmap(pages, length); }, at::kByte));
}

void *waldo_gelu(void *input) {
  PROTECT(return new at::Tensor(at::gelu(held(input)));)
  return nullptr;
}

void *waldo_gelu_tanh(void *input) {
  PROTECT(return new at::Tensor(at::gelu(held(input), "tanh"));)
  return nullptr;
}

#include "training.h"

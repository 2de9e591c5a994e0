// The emulated card's memory, streams and graphs. New memory holds NaN, and work waits in its
// stream until that is synchronised, so that a missing write or wait changes the result.
#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

// Tests read and set this through ctypes.
struct Card {
  int64_t driver_version = CUDART_VERSION, n_devices = 1, capability = 90, n_multiprocessors = 132;
  int64_t memory = int64_t(1) << 33, memory_in_use = 0, n_replays = 0;
};
extern "C" {
__attribute__((visibility("default"))) Card emulated_card;
}

namespace emulation {

struct Queue {
  std::vector<Work> work;
  size_t captured_from = 0;
};

namespace {

std::mutex card_lock;
std::map<void*, size_t> allocations;

void* allocate(size_t bytes) {
  void* memory;
  return posix_memalign(&memory, 256, bytes) == 0 ? std::memset(memory, 0xff, bytes) : nullptr;
}

cudaError_t destroy(Queue* queue) {
  delete queue;
  return cudaSuccess;
}

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
  *out = T(value);
  return cudaSuccess;
}

}  // namespace

cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, const Work& kernel) {
  const dim3 grid = config.gridDim, block = config.blockDim;
  const unsigned n_threads = block.x * block.y * block.z;
  if (grid.x * grid.y * grid.z == 0 || grid.y > 65535 || n_threads == 0 || n_threads > 1024) {
    return cudaErrorInvalidConfiguration;
  }
  config.stream->work.push_back([=] { run_grid(grid, block, kernel); });
  return cudaSuccess;
}

}  // namespace emulation

using namespace emulation;

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorMemoryAllocation ? "out of memory" : "refused by the emulation";
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer(version, emulated_card.driver_version);
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (emulated_card.driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  return emulated_card.n_devices ? answer(count, emulated_card.n_devices) : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const Card& card = emulated_card;
  if (attribute == cudaDevAttrMultiProcessorCount) return answer(value, card.n_multiprocessors);
  const bool major = attribute == cudaDevAttrComputeCapabilityMajor;
  return answer(value, major ? card.capability / 10 : card.capability % 10);
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  const std::lock_guard<std::mutex> lock(card_lock);
  Card& card = emulated_card;
  if (card.memory_in_use + int64_t(bytes) > card.memory) return cudaErrorMemoryAllocation;
  *memory = allocate(bytes);
  card.memory_in_use += allocations[*memory] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::lock_guard<std::mutex> lock(card_lock);
  emulated_card.memory_in_use -= allocations.extract(memory).mapped();
  return cudaFreeHost(memory);
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) { return answer(memory, allocate(bytes)); }

cudaError_t cudaFreeHost(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, int,
                            cudaStream_t stream) {
  stream->work.push_back([=] { std::memcpy(target, source, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int) {
  return answer(stream, new Queue);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard<std::mutex> lock(card_lock);
  for (const Work& work : std::exchange(stream->work, {})) work();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int) {
  return answer(&stream->captured_from, stream->work.size());
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = new Queue{{stream->work.begin() + stream->captured_from, stream->work.end()}};
  stream->work.resize(stream->captured_from);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* replay, cudaGraph_t graph, int) {
  return answer(replay, new Queue(*graph));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t replay, cudaStream_t stream) {
  const std::lock_guard<std::mutex> lock(card_lock);
  stream->work.insert(stream->work.end(), replay->work.begin(), replay->work.end());
  ++emulated_card.n_replays;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t replay) { return destroy(replay); }

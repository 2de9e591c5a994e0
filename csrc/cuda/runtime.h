// Owners of CUDA resources, and launches. Every status is checked.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ccreact::cuda {

// Python sees a DeviceError.
struct DeviceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : DeviceFailure {
  using DeviceFailure::DeviceFailure;
};

inline void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a later call would report it again
  const auto message = std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceFailure(message);
}

// A release cannot throw. It fails only when the context is gone, and the resource with it.
template <auto Function>
struct Release {
  template <class Handle>
  void operator()(Handle handle) const {
    if (Function(handle) != cudaSuccess) cudaGetLastError();
  }
};

template <class Handle, auto Function>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Function>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Replay = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

inline Stream create_stream() {
  cudaStream_t stream;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

// An array that only grows, and loses its content when it does.
template <class T, cudaError_t (*Allocate)(void**, size_t), auto Free>
class Growing {
 public:
  T* data() const { return memory_.get(); }

  // Returns whether the array has moved.
  bool reserve(size_t size) {
    if (size <= size_) return false;
    memory_.reset(), size_ = 0;
    void* memory;
    require(Allocate(&memory, size * sizeof(T)), "allocate memory");
    memory_.reset(static_cast<T*>(memory)), size_ = size;
    return true;
  }

 private:
  Owned<T*, Free> memory_;
  size_t size_ = 0;
};

template <class T>
using DeviceArray = Growing<T, cudaMalloc, cudaFree>;
template <class T>
using PinnedArray = Growing<T, cudaMallocHost, cudaFreeHost>;

template <class T>
void enqueue_copy(T* target, const T* source, size_t size, cudaStream_t stream) {
  if (size == 0) return;
  require(cudaMemcpyAsync(target, source, size * sizeof(T), cudaMemcpyDefault, stream), "copy");
}

inline void wait_for(cudaStream_t stream) {
  require(cudaStreamSynchronize(stream), "finish its work");
}

// Makes a device current, and then the one that another library in this thread had chosen.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_(device) {
    require(cudaGetDevice(&previous_), "find the current device");
    require(cudaSetDevice(device), "select the device");
  }
  DeviceScope(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_ != device_) Release<cudaSetDevice>()(previous_);
  }

 private:
  int device_, previous_;
};

// Records what `enqueue` puts on the stream, without running it.
template <class Enqueue>
Replay record(cudaStream_t stream, Enqueue enqueue) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a graph");
  cudaGraph_t graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) Release<cudaGraphDestroy>()(graph);
    throw;
  }
  require(cudaStreamEndCapture(stream, &graph), "end a graph");
  const Owned<cudaGraph_t, cudaGraphDestroy> owner(graph);
  cudaGraphExec_t replay;
  require(cudaGraphInstantiate(&replay, graph, 0), "instantiate a graph");
  return Replay(replay);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
            const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.stream = stream;
  require(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

}  // namespace ccreact::cuda

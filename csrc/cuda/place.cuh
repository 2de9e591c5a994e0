// In the message kernels a warp takes one slab of one atom of one member, and a lane two features.
#pragma once

#include "cuda/runtime.h"
#include "cuda/warp.cuh"

namespace ccreact::cuda {

constexpr int kPerLane = kSlab / kWarp, kMaxSlabs = kMaxFeatures / kSlab;

struct Place {
  int member, atom, slab;

  __device__ Place()
      : member(blockIdx.y), atom(blockIdx.x * blockDim.z + threadIdx.z), slab(threadIdx.y) {}

  // Of the lane's first feature in an array of shape (slabs, n_rows, kSlab).
  __device__ int offset(int n_rows) const { return slab * n_rows * kSlab + kPerLane * threadIdx.x; }
};

// N rows of a slab, as far as one lane holds them.
template <int N>
struct Rows {
  float of[kPerLane][N];

  __device__ __forceinline__ void read_row(int n, const float* address) {
    const Packet<kPerLane> packet = load<kPerLane>(address);
    CCR_UNROLL
    for (int f = 0; f < kPerLane; ++f) of[f][n] = packet.at[f];
  }
  __device__ __forceinline__ void write_row(int n, float* address) const {
    store<kPerLane>(address, {{of[0][n], of[1][n]}});
  }
  __device__ __forceinline__ void read(const float* first) {
    CCR_UNROLL
    for (int n = 0; n < N; ++n) read_row(n, first + n * kSlab);
  }
  __device__ __forceinline__ void write(float* first) const {
    CCR_UNROLL
    for (int n = 0; n < N; ++n) write_row(n, first + n * kSlab);
  }
};

// Consecutive atoms share a block, because they read the same neighbours through its cache. An
// atom of several slabs has a block to itself, whose barriers then join only its own warps.
template <int Warps>
void launch_over_places(void (*kernel)(Frame, int), const Frame& frame, int block,
                        cudaStream_t stream) {
  static_assert(Warps >= kMaxSlabs);
  const int n_slabs = frame.layout.n_slabs, atoms = n_slabs == 1 ? Warps : 1;
  const dim3 grid(divide_up(frame.n_atoms, atoms), frame.layout.n_members);
  launch(kernel, grid, dim3(kWarp, n_slabs, atoms), stream, frame, block);
}

}  // namespace ccreact::cuda

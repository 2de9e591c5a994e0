// Wide loads and stores, and sums over a warp in a fixed order.
#pragma once

#include <cuda_runtime.h>

#include "cuda/frame.h"

namespace ccreact::cuda {

constexpr unsigned kAllLanes = 0xffffffff;

template <int N>
__device__ __forceinline__ Packet<N> load(const float* address) {
  return *reinterpret_cast<const Packet<N>*>(address);
}

template <int N>
__device__ __forceinline__ void store(float* address, const Packet<N>& packet) {
  *reinterpret_cast<Packet<N>*>(address) = packet;
}

// The lanes from n * 32 / N up to the next such lane get the warp's sum of values[n]. Halving the
// list at each exchange takes about N shuffles, where N separate sums would take 5 N.
template <int N, int Distance = kWarp / 2, class T>
__device__ __forceinline__ T scattered_sums(const T* values) {
  if constexpr (N > 1) {
    const bool upper = threadIdx.x & Distance;
    T kept[N / 2];
    CCR_UNROLL
    for (int n = 0; n < N / 2; ++n) {
      const T low = values[n], high = values[n + N / 2];
      kept[n] = (upper ? high : low) + __shfl_xor_sync(kAllLanes, upper ? low : high, Distance);
    }
    return scattered_sums<N / 2, Distance / 2>(kept);
  } else {
    T sum = values[0];
    CCR_UNROLL
    for (int d = Distance; d > 0; d /= 2) sum += __shfl_xor_sync(kAllLanes, sum, d);
    return sum;
  }
}

}  // namespace ccreact::cuda

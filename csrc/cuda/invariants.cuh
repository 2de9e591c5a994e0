// From T to the input of `mixing`, and back. HIP-NN-TS passes on s and its two tensor norms.
#pragma once

#include "cuda/place.cuh"
#include "maths/activation.h"
#include "maths/invariants.h"

namespace ccreact::cuda {

using Tensors = Rows<kComponents>;
using Invariants = Rows<kInvariants>;

// A statistic of invariant k lies in the lanes 2 k and 2 k + 1.
__device__ __forceinline__ float statistic(float scattered, int k) {
  return __shfl_sync(kAllLanes, scattered, 2 * k);
}

// The mean of term(f, k) over the atom's features, padding aside, for each invariant k.
template <class Term>
__device__ __forceinline__ float feature_means(const Layout& layout, Term term) {
  __shared__ float slab_sums[kMaxSlabs][kWarp];
  const bool padding = Place().offset(1) >= layout.config.n_features;
  float terms[kWarp / 2] = {};
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) terms[k] = padding ? 0.0f : term(0, k) + term(1, k);
  float sum = scattered_sums<kWarp / 2>(terms);
  if (layout.n_slabs > 1) {
    slab_sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    for (int slab = 0; slab < layout.n_slabs; ++slab) sum += slab_sums[slab][threadIdx.x];
    __syncthreads();
  }
  return sum / float(layout.config.n_features);
}

// Sets the group-normalised invariants, and returns the norm's scale as a statistic.
__device__ __forceinline__ float normalise(const Layout& layout, const Tensors& t, Invariants& x) {
  CCR_UNROLL
  for (int f = 0; f < kPerLane; ++f) invariants<3>(t.of[f], x.of[f]);
  const float means = feature_means(layout, [&](int f, int k) { return x.of[f][k]; });
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) {
    const float mean = statistic(means, k);
    x.of[0][k] -= mean, x.of[1][k] -= mean;
  }
  const float variances =
      feature_means(layout, [&](int f, int k) { return x.of[f][k] * x.of[f][k]; });
  const float scales = norm_scale(variances, float(layout.config.epsilon));
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) {
    const float scale = statistic(scales, k);
    x.of[0][k] *= scale, x.of[1][k] *= scale;
  }
  return scales;
}

// The row of the record that holds an invariant, or kAbsent.
__device__ __forceinline__ int row_of(const Layout& layout, int k) {
  return layout.config.hip_hop ? layout.config.slot[k] : k < layout.n_invariants ? k : kAbsent;
}

__device__ __forceinline__ void write_invariants(const Layout& layout, const Tensors& t,
                                                 float* rows) {
  Invariants x{};
  if (layout.config.hip_hop) {
    normalise(layout, t, x);
  } else {
    CCR_UNROLL
    for (int f = 0; f < kPerLane; ++f) {
      x.of[f][0] = t.of[f][0];
      tensor_norms(t.of[f], float(layout.config.epsilon), x.of[f] + 1);
    }
  }
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) {
    if (const int row = row_of(layout, k); row != kAbsent) x.write_row(k, rows + row * kSlab);
  }
}

// Turns the gradient of the normalised invariants into that of the plain ones.
__device__ __forceinline__ void undo_norm(const Layout& layout, const Tensors& t, Invariants& g) {
  Invariants x;
  const float scales = normalise(layout, t, x);
  const float means = feature_means(layout, [&](int f, int k) { return g.of[f][k]; });
  const float overlaps =
      feature_means(layout, [&](int f, int k) { return g.of[f][k] * x.of[f][k]; });
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) {
    const float scale = statistic(scales, k), mean = statistic(means, k);
    const float overlap = statistic(overlaps, k);
    CCR_UNROLL
    for (int f = 0; f < kPerLane; ++f)
      g.of[f][k] = norm_vjp(g.of[f][k], x.of[f][k], scale, mean, overlap);
  }
}

// The gradient of T, from the rows that now hold the gradient of the invariants.
__device__ __forceinline__ Tensors tensor_gradient(const Layout& layout, const float* tensors,
                                                   const float* rows) {
  Invariants g{};
  CCR_UNROLL
  for (int k = 0; k < kInvariants; ++k) {
    if (const int row = row_of(layout, k); row != kAbsent) g.read_row(k, rows + row * kSlab);
  }
  Tensors t, gt{};
  t.read(tensors);
  if (layout.config.hip_hop) {
    undo_norm(layout, t, g);
    t.read(tensors);  // again: keeping T and its products through the norm would spill registers
    CCR_UNROLL
    for (int f = 0; f < kPerLane; ++f) invariants_vjp<3>(t.of[f], g.of[f], gt.of[f]);
    return gt;
  }
  CCR_UNROLL
  for (int f = 0; f < kPerLane; ++f) {
    float norms[2];
    tensor_norms(t.of[f], float(layout.config.epsilon), norms);
    tensor_norms_vjp(t.of[f], norms, g.of[f] + 1, gt.of[f]);
    gt.of[f][0] = g.of[f][0];
  }
  return gt;
}

}  // namespace ccreact::cuda

// Softplus, the group norm of HIP-HOP and the tensor norms of HIP-NN-TS.
#pragma once

#include "maths/angular.h"
#include "maths/dual.h"

namespace ccreact {

// log(1 + e^x) and its slope, the logistic function. Neither overflows.
template <class T>
CCR_INLINE Sloped<T> softplus(const T& x) {
  const T zero{}, one = zero + ScalarOf<T>(1);
  const T decay = Elementary<T>::exp(x > zero ? -x : x);
  return {(x > zero ? x : zero) + Elementary<T>::log1p(decay),
          (x > zero ? one : decay) / (one + decay)};
}

// The tangents of softplus's value and slope, given the slope and the argument's tangent.
template <class T>
CCR_INLINE Sloped<T> softplus_tangent(const T& slope, const T& tangent) {
  const T change = slope * tangent;
  return {change, change - slope * change};
}

template <class T>
CCR_INLINE Sloped<Dual<T>> softplus(const Dual<T>& x) {
  const Sloped<T> at = softplus(x.value), change = softplus_tangent(at.slope, x.tangent);
  return {{at.value, change.value}, {at.slope, change.slope}};
}

// The group norm is (x - mean) * norm_scale(variance, epsilon).
template <class T>
CCR_INLINE T norm_scale(const T& variance, ScalarOf<T> epsilon) {
  return ScalarOf<T>(1) / Elementary<T>::sqrt(variance + epsilon);
}

// The gradient of a group norm's input. g is that of its output `normed`; `mean_g` and
// `mean_g_normed` are the means over the group of g and of g * normed.
template <class T>
CCR_INLINE T norm_vjp(const T& g, const T& normed, const T& scale, const T& mean_g,
                      const T& mean_g_normed) {
  return scale * (g - mean_g - normed * mean_g_normed);
}

// sqrt(v.v + epsilon) and sqrt(q:q + epsilon) of the components x[0..8].
template <class T>
CCR_INLINE void tensor_norms(const T* x, ScalarOf<T> epsilon, T* norms) {
  const T half = contract<5>(x + kRank2, x + kRank2);
  norms[0] = Elementary<T>::sqrt(contract<3>(x + kRank1, x + kRank1) + epsilon);
  norms[1] = Elementary<T>::sqrt(half + half + epsilon);
}

// Sets gx[1..8] from the gradients g[0..1] of the two norms.
template <class T>
CCR_INLINE void tensor_norms_vjp(const T* x, const T* norms, const T* g, T* gx) {
  const T vector = g[0] / norms[0], quadrupole = (g[1] + g[1]) / norms[1];
  CCR_UNROLL
  for (int m = kRank1; m < kRank3; ++m) gx[m] = (m < kRank2 ? vector : quadrupole) * x[m];
}

}  // namespace ccreact

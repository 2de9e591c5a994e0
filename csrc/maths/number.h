// What the maths headers ask of a number type T: + - * /, the same with ScalarOf<T> on either
// side, T{} for zero, and a specialisation of Elementary. float, double, Dual and SIMD lanes
// qualify.
#pragma once

#include <cmath>

// Always inlined, so that no copy compiled for one instruction set is linked into another.
#ifdef __CUDACC__
#define CCR_INLINE __host__ __device__ __forceinline__
#define CCR_UNROLL _Pragma("unroll")
#else
#define CCR_INLINE inline __attribute__((always_inline))
#define CCR_UNROLL _Pragma("GCC unroll 16")
#endif

namespace ccreact {

// A function's value and its first derivative.
template <class T>
struct Sloped {
  T value, slope;
};

template <class T>
struct Elementary;

template <class T>
using ScalarOf = typename Elementary<T>::Scalar;

template <>
struct Elementary<float> {
  using Scalar = float;
  static CCR_INLINE float exp(float x) { return ::expf(x); }
  static CCR_INLINE float sqrt(float x) { return ::sqrtf(x); }
  static CCR_INLINE float sin(float x) { return ::sinf(x); }
  static CCR_INLINE float cos(float x) { return ::cosf(x); }
  static CCR_INLINE float log1p(float x) { return ::log1pf(x); }
};

template <>
struct Elementary<double> {
  using Scalar = double;
  static CCR_INLINE double exp(double x) { return ::exp(x); }
  static CCR_INLINE double sqrt(double x) { return ::sqrt(x); }
  static CCR_INLINE double sin(double x) { return ::sin(x); }
  static CCR_INLINE double cos(double x) { return ::cos(x); }
  static CCR_INLINE double log1p(double x) { return ::log1p(x); }
};

}  // namespace ccreact

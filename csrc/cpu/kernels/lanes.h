// SIMD lanes of the widest kind that this file is being compiled for, as a number type.
#pragma once

#if defined(__FMA__)
#include <immintrin.h>
#endif

#include <type_traits>
#include <utility>

#include "cpu/pass.h"
#include "maths/dual.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

#if defined(__AVX512F__)
constexpr int kBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
constexpr int kBytes = 16, kRegisters = 32;
#else
constexpr int kBytes = 16, kRegisters = 16;
#endif

template <class Element>
struct VectorOf {
  typedef Element Type __attribute__((vector_size(kBytes)));
};

template <class Real>
using Lanes = typename VectorOf<Real>::Type;
template <class Real>
constexpr int kLanes = kBytes / sizeof(Real);
template <class Real>
using Bits = Lanes<std::conditional_t<sizeof(Real) == 4, int32_t, int64_t>>;

template <class Real>
CCR_INLINE Lanes<Real> load(const Real* from) {
  Lanes<Real> lanes;
  __builtin_memcpy(&lanes, from, kBytes);
  return lanes;
}

// Every row of every array starts on a multiple of kBytes.
template <class Real>
CCR_INLINE void store(Real* to, Lanes<Real> lanes) {
  *reinterpret_cast<Lanes<Real>*>(to) = lanes;
}

template <class Real, class = std::enable_if_t<std::is_floating_point_v<Real>>>
CCR_INLINE Lanes<Real> broadcast(Real value) {
  return value - Lanes<Real>{};
}

// Spelt out, because GCC fuses a * b + c in some loops and not in others, and a row of a product
// must not depend on the tile that it falls in.
template <class Real>
CCR_INLINE Lanes<Real> multiply_add(Lanes<Real> a, Lanes<Real> b, Lanes<Real> c) {
#if defined(__AVX512F__)
  if constexpr (sizeof(Real) == 4) return _mm512_fmadd_ps(a, b, c);
  if constexpr (sizeof(Real) == 8) return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && defined(__FMA__)
  if constexpr (sizeof(Real) == 4) return _mm256_fmadd_ps(a, b, c);
  if constexpr (sizeof(Real) == 8) return _mm256_fmadd_pd(a, b, c);
#else
  return a * b + c;
#endif
}

// Of a and b, cut into runs of Run lanes, the even runs (Odd = 0) or the odd ones, interleaved.
template <int Run, int Odd, class Real, int... Lane>
CCR_INLINE Lanes<Real> interleave(Lanes<Real> a, Lanes<Real> b,
                                  std::integer_sequence<int, Lane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b,
                                 (Lane + Odd * Run + (Lane & Run ? kLanes<Real> - Run : 0))...);
#else
  return __builtin_shuffle(
      a, b, Bits<Real>{(Lane + Odd * Run + (Lane & Run ? kLanes<Real> - Run : 0))...});
#endif
}

template <int Run, int Odd, class Real>
CCR_INLINE Lanes<Real> interleave(Lanes<Real> a, Lanes<Real> b) {
  return interleave<Run, Odd, Real>(a, b, std::make_integer_sequence<int, kLanes<Real>>{});
}

template <class Real, int Run = kLanes<Real> / 2>
CCR_INLINE Real sum_lanes(Lanes<Real> x) {
  x += interleave<Run, 1, Real>(x, x);
  if constexpr (Run > 1) return sum_lanes<Real, Run / 2>(x);
  return x[0];
}

// Transposes a square of kLanes rows in place.
template <class Real, int Run = kLanes<Real> / 2>
CCR_INLINE void transpose_square(Lanes<Real>* rows) {
  CCR_UNROLL
  for (int row = 0; row < kLanes<Real>; ++row) {
    if (row & Run) continue;
    const Lanes<Real> a = rows[row], b = rows[row + Run];
    rows[row] = interleave<Run, 0, Real>(a, b), rows[row + Run] = interleave<Run, 1, Real>(a, b);
  }
  if constexpr (Run > 1) transpose_square<Real, Run / 2>(rows);
}

// Accurate to a few units of rounding, on the arguments that the network has.
template <class Real>
struct LaneFunctions {
  using Scalar = Real;
  using V = Lanes<Real>;
  static constexpr bool kSingle = sizeof(Real) == 4;

  // For x <= 0. Results far below rounding error become 0, which keeps subnormals out.
  static CCR_INLINE V exp(V x) {
    constexpr int kMantissa = kSingle ? 23 : 52, kDegree = kSingle ? 7 : 13;
    constexpr Real kRounder = Real(3ll << (kMantissa - 1)), kFloor = kSingle ? -25 : -60;
    const V shifted = x * Real(1.4426950408889634) + kRounder, exponent = shifted - kRounder;
    const V rest = x - exponent * Real(0.693359375) + exponent * Real(2.1219444005469058e-4);
    V series{};
    CCR_UNROLL
    for (int n = kDegree; n >= 0; --n) series = series * rest + Real(1 / factorial(n));
    return x < kFloor ? V{} : V(Bits<Real>(series) + (Bits<Real>(shifted) << kMantissa));
  }

  // For 0 <= x <= 1, as 2 atanh(x / (2 + x)).
  static CCR_INLINE V log1p(V x) {
    const V ratio = x / (x + Real(2)), square = ratio * ratio;
    V series{};
    CCR_UNROLL
    for (int n = kSingle ? 6 : 15; n >= 0; --n) series = series * square + Real(2.0 / (2 * n + 1));
    return series * ratio;
  }

  static CCR_INLINE V sqrt(V x) {
    CCR_UNROLL
    for (int lane = 0; lane < kLanes<Real>; ++lane) x[lane] = Elementary<Real>::sqrt(x[lane]);
    return x;
  }

  static CCR_INLINE double factorial(int n) {
    constexpr double kTable[] = {1,    1,     2,      6,       24,       120,       720,
                                 5040, 40320, 362880, 3628800, 39916800, 479001600, 6227020800};
    return kTable[n];
  }
};

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

namespace ccreact {

template <>
struct Elementary<cpu::CCR_INSTRUCTION_SET::Lanes<float>>
    : cpu::CCR_INSTRUCTION_SET::LaneFunctions<float> {};
template <>
struct Elementary<cpu::CCR_INSTRUCTION_SET::Lanes<double>>
    : cpu::CCR_INSTRUCTION_SET::LaneFunctions<double> {};

}  // namespace ccreact

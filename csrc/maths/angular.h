// The angular factors Y(u), and the 16 components in which they and T are stored:
//
//   0      s
//   1-3    v_x, v_y, v_z
//   4-8    q_xy, q_xz, q_yz, (q_xx - q_yy)/2, q_zz sqrt(3)/2       so that q:q = 2 sum of squares
//   9-15   t_xyz, t_xxy, t_xyy, t_xxz, t_yyz, t_xzz, t_yzz         the rest follow from zero trace
//
// A smaller l_max uses the first (l_max + 1)^2 of them.
#pragma once

#include "maths/number.h"

namespace ccreact {

constexpr int kRank1 = 1, kRank2 = 4, kRank3 = 9, kComponents = 16;
constexpr double kRoot3 = 1.7320508075688772;

template <int N, class T>
CCR_INLINE T contract(const T* a, const T* b) {
  T sum = a[0] * b[0];
  CCR_UNROLL
  for (int n = 1; n < N; ++n) sum += a[n] * b[n];
  return sum;
}

// The five rank-2 components of the traceless part of v v.
template <class T>
CCR_INLINE void traceless_square(const T* v, T* q) {
  using S = ScalarOf<T>;
  const T xx = v[0] * v[0], yy = v[1] * v[1], zz = v[2] * v[2];
  q[0] = v[0] * v[1], q[1] = v[0] * v[2], q[2] = v[1] * v[2];
  q[3] = S(0.5) * (xx - yy);
  q[4] = S(1 / kRoot3) * (zz - S(0.5) * (xx + yy));
}

// y[0..15] of a unit vector u[0..2].
template <class T>
CCR_INLINE void angular(const T* u, T* y) {
  using S = ScalarOf<T>;
  const T xx = u[0] * u[0] - S(0.2), yy = u[1] * u[1] - S(0.2), zz = u[2] * u[2] - S(0.2);
  y[0] = T{} + S(1);
  y[1] = u[0], y[2] = u[1], y[3] = u[2];
  traceless_square(u, y + kRank2);
  y[9] = y[4] * u[2];
  y[10] = xx * u[1], y[11] = yy * u[0], y[12] = xx * u[2];
  y[13] = yy * u[2], y[14] = zz * u[0], y[15] = zz * u[1];
}

// gu[0..2] = sum_m g[m] dy[m]/du. Only its part perpendicular to u has a meaning.
template <class T>
CCR_INLINE void angular_vjp(const T* u, const T* g, T* gu) {
  using S = ScalarOf<T>;
  const T x = u[0], y = u[1], z = u[2];
  const T xx = x * x - S(0.2), yy = y * y - S(0.2), zz = z * z - S(0.2), axial = S(kRoot3) * g[8];
  gu[0] = g[1] + g[4] * y + g[5] * z + g[9] * (y * z) + g[11] * yy + g[14] * zz +
          x * (S(2) * (g[10] * y + g[12] * z) + g[7]);
  gu[1] = g[2] + g[4] * x + g[6] * z + g[9] * (x * z) + g[10] * xx + g[15] * zz +
          y * (S(2) * (g[11] * x + g[13] * z) - g[7]);
  gu[2] = g[3] + g[5] * x + g[6] * y + g[9] * (x * y) + g[12] * xx + g[13] * yy +
          z * (S(2) * (g[14] * x + g[15] * y) + axial);
}

// The gradient with respect to x_j - x_i = r u, from the gradients of Y (gy[0..15]) and of r.
template <class T>
CCR_INLINE void pair_vjp(const T* u, const T& inverse_r, const T* gy, const T& gr, T* gradient) {
  T gu[3];
  angular_vjp(u, gy, gu);
  const T along = gr - inverse_r * contract<3>(gu, u);
  CCR_UNROLL
  for (int p = 0; p < 3; ++p) gradient[p] = inverse_r * gu[p] + along * u[p];
}

}  // namespace ccreact

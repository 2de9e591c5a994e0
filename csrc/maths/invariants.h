// The 13 rotation invariants of HIP-HOP (docs/network.md) and their vector-Jacobian product.
//
// x holds the components of angular.h. With LMax = 2 only x[0..8] and the invariants 0-3, 6 and 7
// are touched. For a smaller l_max or n_max, pass zeros for the absent components and gradients.
#pragma once

#include "maths/angular.h"

namespace ccreact {

constexpr int kInvariants = 13;

namespace tensors {

// A symmetric 3x3 matrix.
template <class T>
struct Symmetric {
  T xx, yy, zz, xy, xz, yz;

  // From five rank-2 components.
  static CCR_INLINE Symmetric traceless(const T* q) {
    const T mean = ScalarOf<T>(-1 / kRoot3) * q[4];
    return {mean + q[3], mean - q[3], -(mean + mean), q[0], q[1], q[2]};
  }
  // Half the gradient of five rank-2 components, if this is the gradient of their matrix.
  CCR_INLINE void project(T* q) const {
    q[0] = xy, q[1] = xz, q[2] = yz;
    q[3] = ScalarOf<T>(0.5) * (xx - yy);
    q[4] = ScalarOf<T>(1 / kRoot3) * (zz - ScalarOf<T>(0.5) * (xx + yy));
  }
  CCR_INLINE T trace() const { return xx + yy + zz; }
  CCR_INLINE T dot(const Symmetric& b) const {
    const T off = xy * b.xy + xz * b.xz + yz * b.yz;
    return off + off + xx * b.xx + yy * b.yy + zz * b.zz;
  }
  CCR_INLINE void apply(const T* v, T* out) const {
    out[0] = xx * v[0] + xy * v[1] + xz * v[2];
    out[1] = xy * v[0] + yy * v[1] + yz * v[2];
    out[2] = xz * v[0] + yz * v[1] + zz * v[2];
  }
  // The square of a traceless matrix.
  CCR_INLINE Symmetric squared() const {
    return {xx * xx + xy * xy + xz * xz, yy * yy + xy * xy + yz * yz, zz * zz + xz * xz + yz * yz,
            xz * yz - xy * zz,           xy * yz - xz * yy,           xy * xz - yz * xx};
  }
  CCR_INLINE void add(const T& scale, const Symmetric& b) {
    xx += scale * b.xx, yy += scale * b.yy, zz += scale * b.zz;
    xy += scale * b.xy, xz += scale * b.xz, yz += scale * b.yz;
  }
  // Adds a b + b a for two vectors.
  CCR_INLINE void add_outer(const T* a, const T* b) {
    xx += (a[0] + a[0]) * b[0], yy += (a[1] + a[1]) * b[1], zz += (a[2] + a[2]) * b[2];
    xy = xy + a[0] * b[1] + a[1] * b[0];
    xz = xz + a[0] * b[2] + a[2] * b[0];
    yz = yz + a[1] * b[2] + a[2] * b[1];
  }
  // Adds scale (a b + b a) for two matrices, of which a is traceless.
  CCR_INLINE void add_product(const T& scale, const Symmetric& a, const Symmetric& b) {
    const T pxy = a.xy * b.xy, pxz = a.xz * b.xz, pyz = a.yz * b.yz, twice = scale + scale;
    xx += twice * (a.xx * b.xx + pxy + pxz);
    yy += twice * (a.yy * b.yy + pxy + pyz);
    zz += twice * (a.zz * b.zz + pxz + pyz);
    xy += scale * (a.xy * (b.xx + b.yy) - a.zz * b.xy + a.xz * b.yz + a.yz * b.xz);
    xz += scale * (a.xz * (b.xx + b.zz) - a.yy * b.xz + a.xy * b.yz + a.yz * b.xy);
    yz += scale * (a.yz * (b.yy + b.zz) - a.xx * b.yz + a.xy * b.xz + a.xz * b.xy);
  }
};

// The rank-3 tensor t_pqr as three slices r, each in the five rank-2 components of pq.
template <class T>
struct Octupole {
  using S = ScalarOf<T>;
  T slice[3][5];

  static CCR_INLINE Octupole from(const T* t) {
    const T xyz = t[0], xxy = t[1], xyy = t[2], xxz = t[3], yyz = t[4], xzz = t[5], yzz = t[6];
    const S axial = S(kRoot3 / 2);
    return {{{xxy, xxz, xyz, S(-0.5) * xzz - xyy, axial * xzz},
             {xyy, xyz, yyz, S(0.5) * yzz + xxy, axial * yzz},
             {xyz, xzz, yzz, S(0.5) * (xxz - yyz), -axial * (xxz + yyz)}}};
  }
  // The gradient of the seven components, if this is the gradient of the slices.
  CCR_INLINE void fold(T* t) const {
    const T *x = slice[0], *y = slice[1], *z = slice[2];
    const S axial = S(kRoot3 / 2);
    t[0] = x[2] + y[1] + z[0], t[1] = x[0] + y[3], t[2] = y[0] - x[3];
    t[3] = x[1] + S(0.5) * z[3] - axial * z[4], t[4] = y[2] - S(0.5) * z[3] - axial * z[4];
    t[5] = z[1] - S(0.5) * x[3] + axial * x[4], t[6] = z[2] + S(0.5) * y[3] + axial * y[4];
  }
  // B / 2.
  CCR_INLINE Symmetric<T> half_gram() const {
    const T *x = slice[0], *y = slice[1], *z = slice[2];
    return {contract<5>(x, x), contract<5>(y, y), contract<5>(z, z),
            contract<5>(x, y), contract<5>(x, z), contract<5>(y, z)};
  }
  // t_pqr q_pq / 2 for five rank-2 components.
  CCR_INLINE void half_apply(const T* q, T* out) const {
    CCR_UNROLL
    for (int r = 0; r < 3; ++r) out[r] = contract<5>(slice[r], q);
  }
};

// The products that both directions need.
template <class T>
struct Products {
  Symmetric<T> q, a, b;  // q, A and B / 2
  Octupole<T> t;
  T qv[3], vv[5], bv[3], tvv[3], tq[3];  // the last three halved

  template <int LMax>
  CCR_INLINE void form(const T* x) {
    q = Symmetric<T>::traceless(x + kRank2);
    a = q.squared();
    q.apply(x + kRank1, qv);
    if constexpr (LMax == 3) {
      t = Octupole<T>::from(x + kRank3);
      b = t.half_gram();
      b.apply(x + kRank1, bv);
      traceless_square(x + kRank1, vv);
      t.half_apply(vv, tvv);
      t.half_apply(x + kRank2, tq);
    }
  }
};

// Sets gx[9..15], and adds to gv and gq half of what the rank-3 invariants give v and q.
template <class T>
CCR_INLINE void octupole_vjp(const T* x, const Products<T>& p, const T* g, T* gv, Symmetric<T>& gq,
                             T* gq_components, T* gx) {
  using S = ScalarOf<T>;
  const T* v = x + kRank1;
  const T g9v[3] = {g[9] * v[0], g[9] * v[1], g[9] * v[2]};
  Symmetric<T> gb{g9v[0] * v[0] + g[4], g9v[1] * v[1] + g[4], g9v[2] * v[2] + g[4],
                  g9v[0] * v[1],        g9v[0] * v[2],        g9v[1] * v[2]};
  gb.add(S(4) * g[5], p.b), gb.add(g[10], p.q), gb.add(g[11], p.a);
  gq.add(g[10], p.b), gq.add_product(g[11], p.q, p.b);

  T along_vv[3], along_q[3];
  CCR_UNROLL
  for (int r = 0; r < 3; ++r) {
    gv[r] = gv[r] + (S(3) * g[8]) * p.tvv[r] + (g[9] + g[9]) * p.bv[r];
    along_vv[r] = (S(0.5) * g[8]) * v[r], along_q[r] = (g[12] + g[12]) * p.tq[r];
  }
  Octupole<T> quarter;
  CCR_UNROLL
  for (int n = 0; n < 5; ++n) {
    const T column[3] = {p.t.slice[0][n], p.t.slice[1][n], p.t.slice[2][n]};
    T mixed[3];
    gb.apply(column, mixed);
    CCR_UNROLL
    for (int r = 0; r < 3; ++r) {
      quarter.slice[r][n] = mixed[r] + along_vv[r] * p.vv[n] + along_q[r] * x[kRank2 + n];
    }
    gq_components[n] = contract<3>(column, along_q);
  }
  quarter.fold(gx + kRank3);
  CCR_UNROLL
  for (int m = kRank3; m < kComponents; ++m) gx[m] = S(4) * gx[m];
}

}  // namespace tensors

// out[0..12] of the components x.
template <int LMax, class T>
CCR_INLINE void invariants(const T* x, T* out) {
  using S = ScalarOf<T>;
  const T* v = x + kRank1;
  tensors::Products<T> p;
  p.template form<LMax>(x);
  out[0] = x[0], out[1] = contract<3>(v, v);
  out[2] = p.a.trace(), out[3] = p.a.dot(p.q);
  out[6] = contract<3>(v, p.qv), out[7] = contract<3>(p.qv, p.qv);
  if constexpr (LMax == 3) {
    out[4] = S(2) * p.b.trace(), out[5] = S(4) * p.b.dot(p.b);
    out[8] = S(2) * contract<3>(v, p.tvv), out[9] = S(2) * contract<3>(v, p.bv);
    out[10] = S(2) * p.b.dot(p.q), out[11] = S(2) * p.b.dot(p.a);
    out[12] = S(4) * contract<3>(p.tq, p.tq);
  }
}

// gx[m] = sum_k g[k] d invariant[k] / dx[m]. gx must not overlap x or g.
template <int LMax, class T>
CCR_INLINE void invariants_vjp(const T* x, const T* g, T* gx) {
  using S = ScalarOf<T>;
  const T* v = x + kRank1;
  tensors::Products<T> p;
  p.template form<LMax>(x);

  // gv and gq hold half of each gradient.
  T gv[3], qqv[3], partner[3], from_octupole[5];
  p.q.apply(p.qv, qqv);
  CCR_UNROLL
  for (int r = 0; r < 3; ++r) {
    gv[r] = g[1] * v[r] + g[6] * p.qv[r] + g[7] * qqv[r];
    partner[r] = (S(0.25) * g[6]) * v[r] + (S(0.5) * g[7]) * p.qv[r];
  }
  const T cubic = S(1.5) * g[3];
  tensors::Symmetric<T> gq{cubic * p.a.xx, cubic * p.a.yy, cubic * p.a.zz,
                           cubic * p.a.xy, cubic * p.a.xz, cubic * p.a.yz};
  gq.add_outer(v, partner);
  if constexpr (LMax == 3) tensors::octupole_vjp(x, p, g, gv, gq, from_octupole, gx);

  gx[0] = g[0];
  CCR_UNROLL
  for (int r = 0; r < 3; ++r) gx[kRank1 + r] = gv[r] + gv[r];
  gq.project(gx + kRank2);
  CCR_UNROLL
  for (int n = 0; n < 5; ++n) {
    T quarter = gx[kRank2 + n] + g[2] * x[kRank2 + n];
    if constexpr (LMax == 3) quarter += from_octupole[n];
    gx[kRank2 + n] = S(4) * quarter;
  }
}

}  // namespace ccreact

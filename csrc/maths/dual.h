// Dual numbers: a value with its derivative along one direction. Passed through the force pass
// they give Hessian-vector products, and the mixed derivatives that training on forces needs.
#pragma once

#include "maths/number.h"

namespace ccreact {

template <class T>
struct Dual {
  using Scalar = ScalarOf<T>;
  using Ref = const Dual&;
  T value, tangent;

  friend CCR_INLINE Dual operator-(Ref a) { return {-a.value, -a.tangent}; }
  friend CCR_INLINE Dual operator+(Ref a, Ref b) {
    return {a.value + b.value, a.tangent + b.tangent};
  }
  friend CCR_INLINE Dual operator-(Ref a, Ref b) {
    return {a.value - b.value, a.tangent - b.tangent};
  }
  friend CCR_INLINE Dual operator*(Ref a, Ref b) {
    return {a.value * b.value, a.value * b.tangent + a.tangent * b.value};
  }
  friend CCR_INLINE Dual operator/(Ref a, Ref b) {
    const T ratio = a.value / b.value;
    return {ratio, (a.tangent - ratio * b.tangent) / b.value};
  }
  friend CCR_INLINE Dual operator+(Ref a, Scalar b) { return {a.value + b, a.tangent}; }
  friend CCR_INLINE Dual operator+(Scalar a, Ref b) { return b + a; }
  friend CCR_INLINE Dual operator-(Ref a, Scalar b) { return {a.value - b, a.tangent}; }
  friend CCR_INLINE Dual operator-(Scalar a, Ref b) { return {a - b.value, -b.tangent}; }
  friend CCR_INLINE Dual operator*(Ref a, Scalar b) { return {a.value * b, a.tangent * b}; }
  friend CCR_INLINE Dual operator*(Scalar a, Ref b) { return b * a; }
  friend CCR_INLINE Dual operator/(Scalar a, Ref b) {
    const T ratio = a / b.value;
    return {ratio, -ratio * b.tangent / b.value};
  }
  CCR_INLINE Dual& operator+=(Ref b) { return *this = *this + b; }
  CCR_INLINE Dual& operator-=(Ref b) { return *this = *this - b; }
};

template <class T>
struct Elementary<Dual<T>> {
  using Scalar = ScalarOf<T>;
  using Inner = Elementary<T>;

  static CCR_INLINE Dual<T> exp(const Dual<T>& x) {
    const T power = Inner::exp(x.value);
    return {power, power * x.tangent};
  }
  static CCR_INLINE Dual<T> sqrt(const Dual<T>& x) {
    const T root = Inner::sqrt(x.value);
    return {root, x.tangent / (root + root)};
  }
  static CCR_INLINE Dual<T> sin(const Dual<T>& x) {
    return {Inner::sin(x.value), Inner::cos(x.value) * x.tangent};
  }
  static CCR_INLINE Dual<T> cos(const Dual<T>& x) {
    return {Inner::cos(x.value), -Inner::sin(x.value) * x.tangent};
  }
};

}  // namespace ccreact

// The sensitivities s(r): Gaussians in 1/r under a cos^2 envelope.
#pragma once

#include "maths/number.h"

namespace ccreact {

// cos^2(pi r / (2 cutoff)) and its derivative, for r below the cutoff.
template <class T>
CCR_INLINE Sloped<T> envelope(const T& r, ScalarOf<T> cutoff) {
  const ScalarOf<T> rate = ScalarOf<T>(1.5707963267948966) / cutoff;
  const T cosine = Elementary<T>::cos(rate * r), sine = Elementary<T>::sin(rate * r);
  return {cosine * cosine, (-2 * rate) * cosine * sine};
}

// One sensitivity and its derivative in r. `offset` is 1/r minus the Gaussian's centre.
template <class T>
CCR_INLINE Sloped<T> sensitivity(const T& offset, const T& inverse_r, const Sloped<T>& envelope,
                                 ScalarOf<T> inverse_width) {
  const T pull = (inverse_width * inverse_width) * offset;
  const T gaussian = Elementary<T>::exp(ScalarOf<T>(-0.5) * pull * offset);
  const T value = gaussian * envelope.value;
  return {value, value * pull * (inverse_r * inverse_r) + gaussian * envelope.slope};
}

}  // namespace ccreact

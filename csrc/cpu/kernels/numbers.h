// Lets one kernel serve both kinds of pass: it computes with plain numbers in a primal pass, and
// in a tangent pass with dual numbers, of which it keeps the tangent.
#pragma once

#include "cpu/kernels/lanes.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

template <bool Tangent, class T>
using Number = std::conditional_t<Tangent, Dual<T>, T>;

template <bool Tangent, class T>
CCR_INLINE Number<Tangent, T> number(const T& value, const T& tangent = T{}) {
  if constexpr (Tangent) {
    return {value, tangent};
  } else {
    return value;
  }
}

// The part of a result that the pass keeps.
template <class T>
CCR_INLINE T kept(const T& x) {
  return x;
}

template <class T>
CCR_INLINE T kept(const Dual<T>& x) {
  return x.tangent;
}

template <class Real>
CCR_INLINE Dual<Lanes<Real>> broadcast(const Dual<Real>& x) {
  return {broadcast(x.value), broadcast(x.tangent)};
}

template <class Real>
CCR_INLINE Dual<Real> sum_lanes(const Dual<Lanes<Real>>& x) {
  return {sum_lanes<Real>(x.value), sum_lanes<Real>(x.tangent)};
}

// The same row of the primal pass and of this pass.
template <bool Tangent, class Real>
struct Row {
  const Real* primal;
  const Real* own;

  CCR_INLINE Number<Tangent, Lanes<Real>> lanes(int at) const {
    return number<Tangent>(load(primal + at), load(own + at));
  }
  CCR_INLINE Number<Tangent, Real> operator[](int at) const {
    return number<Tangent>(primal[at], own[at]);
  }
};

template <class Real>
CCR_INLINE const Pass<Real>& primal_of(const Pass<Real>& pass) {
  return pass.primal ? *pass.primal : pass;
}

// One atom's view of a block.
template <bool Tangent, class Real>
struct Site {
  using Field = Rows<Real> BlockTape<Real>::*;
  const Config& config;
  const BlockTape<Real>&primal, &own;
  int atom;

  CCR_INLINE Site(const Pass<Real>& pass, int block, int atom)
      : config(*pass.config),
        primal(primal_of(pass).tape.blocks[block]),
        own(pass.tape.blocks[block]),
        atom(atom) {}
  CCR_INLINE Row<Tangent, Real> read(Field field) const {
    return {(primal.*field)[atom], (own.*field)[atom]};
  }
};

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

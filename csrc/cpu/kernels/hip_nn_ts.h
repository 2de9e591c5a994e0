// HIP-NN-TS: from one atom's tensors to h, and back. Lanes run over features.
#pragma once

#include "cpu/kernels/hip_hop.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

// One group of lanes of an atom's tensors, with their norms.
template <bool Tangent, class Real>
struct TensorNorms {
  using N = Number<Tangent, Lanes<Real>>;
  N x[kRank3], norms[2];

  CCR_INLINE TensorNorms(const Site<Tangent, Real>& site, int column) {
    const Config& config = site.config;
    load_components<2>(site.read(&BlockTape<Real>::tensors), config.n_components(),
                       config.n_features, column, x);
    tensor_norms(x, Real(config.epsilon), norms);
  }
};

template <bool Tangent, class Real>
CCR_INLINE Row<Tangent, Real> gradient_of_h(const Site<Tangent, Real>& site) {
  return {site.primal.g_argument[0][site.atom], site.own.g_argument[0][site.atom]};
}

// Adds h to the argument of the first softplus.
template <bool Tangent, class Real>
void add_norms(const Site<Tangent, Real>& site, const Real* scales) {
  const int width = site.config.n_features;
  Real* argument = site.own.active[0][site.atom];
  for (int a = 0; a < width; a += kLanes<Real>) {
    const TensorNorms<Tangent, Real> at(site, a);
    Lanes<Real> h = kept(at.x[0]);
    for (int l = 0; l < site.config.l_max; ++l)
      h += load(scales + l * width + a) * kept(at.norms[l]);
    store(argument + a, load(argument + a) + h);
  }
}

template <bool Tangent, class Real>
void norms_backward(const Site<Tangent, Real>& site, const Real* scales) {
  const int width = site.config.n_features;
  for (int a = 0; a < width; a += kLanes<Real>) {
    const TensorNorms<Tangent, Real> at(site, a);
    Number<Tangent, Lanes<Real>> gx[kRank3] = {gradient_of_h(site).lanes(a)}, g[2] = {};
    for (int l = 0; l < site.config.l_max; ++l) {
      g[l] = gx[0] * number<Tangent>(load(scales + l * width + a));
    }
    tensor_norms_vjp(at.x, at.norms, g, gx);
    store_components<2>(gx, site.config.n_components(), width, site.own.g_tensors[site.atom] + a);
  }
}

template <class Real>
void add_scale_gradient(const Site<true, Real>& site, Real* gradient) {
  const int width = site.config.n_features;
  for (int a = 0; a < width; a += kLanes<Real>) {
    const TensorNorms<true, Real> at(site, a);
    for (int l = 0; l < site.config.l_max; ++l) {
      Real* out = gradient + l * width + a;
      store(out, load(out) + kept(gradient_of_h(site).lanes(a) * at.norms[l]));
    }
  }
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

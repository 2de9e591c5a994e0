// HIP-HOP: from one atom's tensors to its normalised invariants, and back. Lanes run over features.
#pragma once

#include "cpu/kernels/numbers.h"
#include "maths/activation.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

// Components past l_max are zero.
template <int LMax, bool Tangent, class Real>
CCR_INLINE void load_components(const Row<Tangent, Real>& tensors, int count, int width, int column,
                                Number<Tangent, Lanes<Real>>* x) {
  CCR_UNROLL
  for (int m = 0; m < (LMax + 1) * (LMax + 1); ++m) {
    x[m] =
        LMax == 3 || m < count ? tensors.lanes(m * width + column) : number<Tangent>(Lanes<Real>{});
  }
}

template <int LMax, class N, class Real>
CCR_INLINE void store_components(const N* x, int count, int width, Real* out) {
  CCR_UNROLL
  for (int m = 0; m < (LMax + 1) * (LMax + 1); ++m) {
    if (LMax == 3 || m < count) store(out + m * width, kept(x[m]));
  }
}

// For each invariant in use, the means over the features of g and of g * normed.
template <bool Tangent, class Real>
struct NormMeans {
  Number<Tangent, Real> plain[kInvariants], weighted[kInvariants];

  CCR_INLINE NormMeans(const Config& config, const Row<Tangent, Real>& g,
                       const Row<Tangent, Real>& normed) {
    const int width = config.n_features;
    const Real share = Real(1) / Real(width);
    for (int slot = 0; slot < config.n_invariants; ++slot) {
      Number<Tangent, Lanes<Real>> sum{}, product{};
      for (int at = slot * width; at < (slot + 1) * width; at += kLanes<Real>) {
        sum += g.lanes(at), product += g.lanes(at) * normed.lanes(at);
      }
      plain[slot] = share * sum_lanes<Real>(sum), weighted[slot] = share * sum_lanes<Real>(product);
    }
  }
};

// The group norm, in place. Each step is a loop of its own, so that the invariants overlap in time.
template <class Real>
void normalise(const Site<false, Real>& site) {
  const int width = site.config.n_features, count = site.config.n_invariants;
  const Real share = Real(1) / Real(width);
  Real *x = site.own.normed[site.atom], *scales = site.own.norm_scales[site.atom];
  Real means[kInvariants];
  for (int slot = 0; slot < count; ++slot) {
    Lanes<Real> sum{};
    for (int a = 0; a < width; a += kLanes<Real>) sum += load(x + slot * width + a);
    means[slot] = share * sum_lanes<Real>(sum);
  }
  for (int slot = 0; slot < count; ++slot) {
    Lanes<Real> squares{};
    for (int a = 0; a < width; a += kLanes<Real>) {
      const Lanes<Real> centred = load(x + slot * width + a) - means[slot];
      squares += centred * centred;
    }
    scales[slot] = norm_scale(share * sum_lanes<Real>(squares), Real(site.config.epsilon));
  }
  for (int slot = 0; slot < count; ++slot) {
    const Real mean = means[slot], scale = scales[slot];
    for (Real* at = x + slot * width; at < x + (slot + 1) * width; at += kLanes<Real>) {
      store(at, (load(at) - mean) * scale);
    }
  }
}

// The group norm's Jacobian is symmetric, so a tangent passes through it as a gradient does.
template <class Real>
void normalise(const Site<true, Real>& site) {
  const int width = site.config.n_features;
  Real* x = site.own.normed[site.atom];
  const Real* normed = site.primal.normed[site.atom];
  const NormMeans<false, Real> means(site.config, {x, x}, {normed, normed});
  for (int slot = 0; slot < site.config.n_invariants; ++slot) {
    const Real scale = site.primal.norm_scales[site.atom][slot];
    const Lanes<Real> plain = broadcast(means.plain[slot]),
                      weighted = broadcast(means.weighted[slot]);
    site.own.norm_scales[site.atom][slot] = -scale * scale * means.weighted[slot];
    for (int at = slot * width; at < (slot + 1) * width; at += kLanes<Real>) {
      store(x + at, norm_vjp(load(x + at), load(normed + at), broadcast(scale), plain, weighted));
    }
  }
}

template <int LMax, bool Tangent, class Real>
__attribute__((noinline)) void form_invariants(const Site<Tangent, Real>& site) {
  const Config config = site.config;
  const int width = config.n_features;
  const Row<Tangent, Real> tensors = site.read(&BlockTape<Real>::tensors);
  Real* out = site.own.normed[site.atom];
  for (int a = 0; a < width; a += kLanes<Real>) {
    Number<Tangent, Lanes<Real>> x[kComponents], values[kInvariants] = {};
    load_components<LMax>(tensors, config.n_components(), width, a, x);
    invariants<LMax>(x, values);
    CCR_UNROLL
    for (int k = 0; k < kInvariants; ++k) {
      if (config.slot[k] >= 0) store(out + config.slot[k] * width + a, kept(values[k]));
    }
  }
  normalise(site);
}

template <int LMax, bool Tangent, class Real>
__attribute__((noinline)) void invariants_backward(const Site<Tangent, Real>& site) {
  using Tape = BlockTape<Real>;
  const Config config = site.config;
  const int width = config.n_features;
  const Row<Tangent, Real> tensors = site.read(&Tape::tensors),
                           scales = site.read(&Tape::norm_scales);
  const Row<Tangent, Real> normed = site.read(&Tape::normed), g_normed = site.read(&Tape::g_normed);
  const NormMeans<Tangent, Real> means(config, g_normed, normed);
  Real* out = site.own.g_tensors[site.atom];
  for (int a = 0; a < width; a += kLanes<Real>) {
    Number<Tangent, Lanes<Real>> x[kComponents], gx[kComponents], g[kInvariants] = {};
    CCR_UNROLL
    for (int k = 0; k < kInvariants; ++k) {
      const int slot = config.slot[k], at = slot * width + a;
      if (slot < 0) continue;
      g[k] = norm_vjp(g_normed.lanes(at), normed.lanes(at), broadcast(scales[slot]),
                      broadcast(means.plain[slot]), broadcast(means.weighted[slot]));
    }
    load_components<LMax>(tensors, config.n_components(), width, a, x);
    invariants_vjp<LMax>(x, g, gx);
    store_components<LMax>(gx, config.n_components(), width, out + a);
  }
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

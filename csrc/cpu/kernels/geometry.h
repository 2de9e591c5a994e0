// From positions to each pair's sensitivities and angular factors, and the gradient back again.
// Both are computed for i < j: s is even in u, and Y has the parity of its rank.
#pragma once

#include "cpu/kernels/numbers.h"
#include "maths/radial.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

CCR_INLINE bool is_odd(int component) {
  return component >= kRank3 || (component >= kRank1 && component < kRank2);
}

template <bool Tangent, class Real>
CCR_INLINE void form_radial(const Pass<Real>& pass, int pair, const Number<Tangent, double>& r) {
  const auto narrow = [](const Number<Tangent, double>& x) {
    if constexpr (Tangent) {
      return broadcast(Dual<Real>{Real(x.value), Real(x.tangent)});
    } else {
      return broadcast(Real(x));
    }
  };
  const Config& config = *pass.config;
  const auto exact = envelope(r, config.cutoff);
  const Sloped<Number<Tangent, Lanes<Real>>> fade{narrow(exact.value), narrow(exact.slope)};
  const auto inverse_r = narrow(1.0 / r), from_first = narrow(1.0 / r - config.first_centre);
  Lanes<Real> index;
  for (int lane = 0; lane < kLanes<Real>; ++lane) index[lane] = Real(lane);
  for (int nu = 0; nu < padded(config.n_sensitivities); nu += kLanes<Real>) {
    const auto steps = number<Tangent>((index + Real(nu)) * Real(config.centre_spacing));
    const auto s =
        sensitivity(from_first - steps, inverse_r, fade, Real(1 / config.sensitivity_width));
    store(pass.geometry.radial[pair] + nu, kept(s.value));
    store(pass.geometry.radial[pass.reverse[pair]] + nu, kept(s.value));
    store(pass.geometry.radial_slope[pair] + nu, kept(s.slope));
  }
}

template <bool Tangent, class Real>
CCR_INLINE void form_pair(const Pass<Real>& pass, int i, int pair) {
  using N = Number<Tangent, double>;
  const int j = pass.other[pair];
  const double* displacements = Tangent ? pass.displacements : pass.positions;
  N u[3], y[kComponents];
  CCR_UNROLL
  for (int p = 0; p < 3; ++p) {
    u[p] = number<Tangent>(pass.positions[3 * j + p] - pass.positions[3 * i + p],
                           displacements[3 * j + p] - displacements[3 * i + p]);
  }
  const N r = Elementary<N>::sqrt(contract<3>(u, u)), inverse_r = 1.0 / r;
  for (N& component : u) component = component * inverse_r;
  angular(u, y);
  Real *forward = pass.geometry.angular[pair], *back = pass.geometry.angular[pass.reverse[pair]];
  CCR_UNROLL
  for (int m = 0; m < kComponents; ++m) {
    const Real factor = Real(kept(y[m]));
    forward[m] = factor, back[m] = is_odd(m) ? -factor : factor;
  }
  *pass.geometry.inverse_r[pair] = Real(kept(inverse_r));
  form_radial<Tangent>(pass, pair, r);
}

template <class Real>
void form_geometry(const Pass<Real>& pass) {
  for (int i = 0; i < pass.n_atoms; ++i) {
    const Span pairs = pass.primal ? pass.moving[i] : pass.pairs(i);
    for (int pair = pairs.begin; pair < pairs.end; ++pair) {
      if (pass.other[pair] < i) continue;
      pass.primal ? form_pair<true>(pass, i, pair) : form_pair<false>(pass, i, pair);
    }
  }
}

// The gradient with respect to x_j - x_i. Without Moving, only the primal geometry is read, and
// the result is linear in this pass's gradients, whichever kind they are.
template <bool Moving, class Real>
CCR_INLINE void pair_gradient(const Pass<Real>& pass, int pair, Real* out) {
  using In = Row<Moving, Real>;
  const Geometry<Real>&at = primal_of(pass).geometry, &change = pass.geometry;
  const Tape<Real>&base = Moving ? pass.primal->tape : pass.tape, &own = pass.tape;
  const int back = pass.reverse[pair];
  const In slopes{at.radial_slope[pair], change.radial_slope[pair]};
  const In gs{base.g_radial[pair], own.g_radial[pair]},
      gs_back{base.g_radial[back], own.g_radial[back]};
  Number<Moving, Lanes<Real>> gr{};
  for (int nu = 0; nu < pass.config->n_sensitivities; nu += kLanes<Real>) {
    gr += slopes.lanes(nu) * (gs.lanes(nu) + gs_back.lanes(nu));
  }
  const In y{at.angular[pair], change.angular[pair]},
      inverse_r{at.inverse_r[pair], change.inverse_r[pair]};
  const In gy{base.g_angular[pair], own.g_angular[pair]},
      gy_back{base.g_angular[back], own.g_angular[back]};
  Number<Moving, Real> u[3] = {y[1], y[2], y[3]}, g[kComponents], gradient[3];
  CCR_UNROLL
  for (int m = 0; m < kComponents; ++m) g[m] = is_odd(m) ? gy[m] - gy_back[m] : gy[m] + gy_back[m];
  pair_vjp(u, inverse_r[0], g, sum_lanes<Real>(gr), gradient);
  for (int p = 0; p < 3; ++p) out[p] = kept(gradient[p]);
}

template <class Real>
void add_position_gradient(const Pass<Real>& pass, double* gradient) {
  for (int i = 0; i < pass.n_atoms; ++i) {
    for (int pair = pass.first[i]; pair < pass.first[i + 1]; ++pair) {
      const int j = pass.other[pair];
      if (j < i) continue;
      const bool moving = pass.primal && pair >= pass.moving[i].begin && pair < pass.moving[i].end;
      Real pull[3];
      moving ? pair_gradient<true>(pass, pair, pull) : pair_gradient<false>(pass, pair, pull);
      for (int p = 0; p < 3; ++p) gradient[3 * i + p] -= pull[p], gradient[3 * j + p] += pull[p];
    }
  }
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

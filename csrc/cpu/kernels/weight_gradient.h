// The gradient of a training objective with respect to the weights.
//
// The objective is sum_b w_b E_b + sum f . F, which is sum_b w_b E_b plus the derivative of E along
// the displacement -f. For y = x W, the gradient of E is x^T g_y; that of the objective is the
// tangent of this product, in a tangent pass whose read-out is seeded with w.
#pragma once

#include "cpu/kernels/hip_nn_ts.h"
#include "cpu/kernels/messages.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

template <class Real>
struct GradientSums {
  int n_atoms, width;

  // out += the tangent of x^T g.
  void add_matrix(Real* out, const Both<Real>& x, int inputs, const Both<Real>& g,
                  int outputs) const {
    const Rows<Real> rows{out, outputs};
    const Shape shape{inputs, outputs, n_atoms};
    multiply(left_transposed(x.primal), right(g.own), onto(rows, rows), shape);
    if (x.own.data) multiply(left_transposed(x.own), right(g.primal), onto(rows, rows), shape);
  }

  // out += the sum of the rows, each times its weight if there are weights.
  void add_rows(Real* out, const Rows<Real>& rows, const Real* weights = nullptr) const {
    const Real one = 1;
    const Strided<Real> factors{weights ? weights : &one, 0, weights ? 1 : 0};
    multiply(factors, right(rows), onto<Real>({out, 0}, {out, 0}), {1, width, n_atoms});
  }
};

template <class Real>
void add_layer_gradients(const Pass<Real>& pass, int block, const BlockTensors<Real>& out) {
  const BlockTape<Real>&at = pass.primal->tape.blocks[block], &own = pass.tape.blocks[block];
  const int width = pass.config->n_features, square = width * width;
  const GradientSums<Real> sums{pass.n_atoms, width};
  for (int n = 0; n <= pass.config->n_atom_layers; ++n) {
    const int inner = 2 * (n - 1), outer = inner + 1;
    sums.add_matrix(n ? out.layer_weights + inner * square : out.self_weight, {at.z[n], own.z[n]},
                    n ? width : pass.config->n_inputs(block), {at.g_argument[n], own.g_argument[n]},
                    width);
    sums.add_rows(n ? out.layer_biases + inner * width : out.self_bias, own.g_argument[n]);
    sums.add_matrix(n ? out.layer_weights + outer * square : out.out_weight,
                    {at.active[n], own.active[n]}, width, {at.g_z[n + 1], own.g_z[n + 1]}, width);
    sums.add_rows(n ? out.layer_biases + outer * width : out.out_bias, own.g_z[n + 1]);
  }
}

template <class Real>
void add_weight_gradient(const Pass<Real>& pass, const MemberTensors<Real>& gradient) {
  const Config& config = *pass.config;
  const int width = config.n_features, last = config.n_atom_layers + 1;
  const GradientSums<Real> sums{pass.n_atoms, width};
  for (int block = 0; block < config.n_interactions; ++block) {
    const BlockTape<Real>&at = pass.primal->tape.blocks[block], &own = pass.tape.blocks[block];
    const BlockTensors<Real>& out = gradient.blocks[block];
    const Both<Real> z{at.z[0], own.z[0]};
    if (block == 0)
      sums.add_matrix(gradient.embedding, z, kSpecies, {at.g_z[1], own.g_z[1]}, width);
    sums.add_matrix(out.interaction, z, config.n_inputs(block), {at.g_sent, own.g_sent},
                    config.n_sensitivities * width);
    if (config.hip_hop) {
      sums.add_matrix(out.mixing, {at.normed, own.normed}, config.n_invariants * width,
                      {at.g_argument[0], own.g_argument[0]}, width);
    } else {
      for (int i = 0; i < pass.n_atoms; ++i) add_scale_gradient<Real>({pass, block, i}, out.scales);
    }
    add_layer_gradients(pass, block, out);
    sums.add_rows(out.readout, at.z[last], pass.energy_weights);
    sums.add_rows(out.readout, own.z[last]);
  }
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

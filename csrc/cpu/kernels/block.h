// A block from the arrival of its messages to its read-out, and back.
// A tangent pass applies the same matrices as a primal one, without the biases.
#pragma once

#include "cpu/kernels/hip_nn_ts.h"
#include "cpu/kernels/messages.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

// One block of a pass, for a span of atoms.
template <class Real>
class Block {
 public:
  Block(const Pass<Real>& pass, int block, Span atoms)
      : pass_(pass),
        config_(*pass.config),
        weights_(pass.member->blocks[block]),
        tape_(pass.tape.blocks[block]),
        primal_(primal_of(pass).tape.blocks[block]),
        block_(block),
        width_(config_.n_features),
        n_layers_(config_.n_atom_layers + 1),
        atoms_(atoms) {}

  template <bool Tangent>
  void forward() const {
    // The first block's input is one-hot, and has no tangent.
    const int inputs = Tangent && block_ == 0 ? 0 : config_.n_inputs(block_);
    apply(tape_.z[0], inputs, weights_.inner[0].matrix, tape_.active[0], bias(weights_.inner[0]));
    add_interaction<Tangent>();
    if (block_ == 0) apply(tape_.z[0], inputs, pass_.member->embedding.matrix, tape_.z[1], {});
    finish_layer(0, block_ ? tape_.z[0] : tape_.z[1]);
    for (int n = 1; n < n_layers_; ++n) {
      apply(tape_.z[n], width_, weights_.inner[n].matrix, tape_.active[n], bias(weights_.inner[n]));
      finish_layer(n, tape_.z[n]);
    }
    if (!Tangent) read_out();
  }

  template <bool Tangent>
  void backward() const {
    read_out_backward();
    for (int n = n_layers_ - 1; n >= 0; --n) {
      apply(tape_.g_z[n + 1], width_, weights_.outer[n].transposed, tape_.g_active[n], {});
      activate_backward<Tangent>(n);
      if (block_ == 0 && n == 0) break;
      apply(tape_.g_argument[n], width_, weights_.inner[n].transposed, tape_.g_z[n],
            tape_.g_z[n + 1]);
    }
    interaction_backward<Tangent>();
  }

 private:
  // out = start + in matrix, with F columns unless told otherwise.
  void apply(const Rows<Real>& in, int depth, const Panels<Real>& matrix, const Rows<Real>& out,
             const Rows<Real>& start, int columns = 0) const {
    const int first = atoms_.begin;
    multiply_weights(left(from(in, first)), matrix, onto(from(out, first), from(start, first)),
                     {atoms_.size(), columns ? columns : width_, depth});
  }

  Rows<Real> bias(const Linear<Real>& layer) const {
    return {pass_.primal ? nullptr : const_cast<Real*>(layer.bias), 0};
  }

  template <class Visit>
  CCR_INLINE void for_each_lanes(Visit visit) const {
    const int width = width_, end = atoms_.end;
    for (int i = atoms_.begin; i < end; ++i) {
      for (int a = 0; a < width; a += kLanes<Real>) visit(i, a);
    }
  }

  // Adds h to active[0].
  template <bool Tangent>
  void add_interaction() const {
    const Basis<Real> angular = Basis<Real>::angular(pass_);
    for (int i = atoms_.begin; i < atoms_.end; ++i) {
      angular.collect(i, {primal_.messages, tape_.messages}, tape_.tensors[i]);
      const Site<Tangent, Real> site(pass_, block_, i);
      if (!config_.hip_hop) {
        add_norms(site, weights_.scales);
      } else {
        config_.l_max == 3 ? form_invariants<3>(site) : form_invariants<2>(site);
      }
    }
    if (!config_.hip_hop) return;
    apply(tape_.normed, config_.n_invariants * width_, weights_.mixing.matrix, tape_.active[0],
          tape_.active[0]);
  }

  template <bool Tangent>
  void interaction_backward() const {
    if (config_.hip_hop) {
      apply(tape_.g_argument[0], width_, weights_.mixing.transposed, tape_.g_normed, {},
            config_.n_invariants * width_);
    }
    const Basis<Real> angular = Basis<Real>::angular(pass_);
    for (int i = atoms_.begin; i < atoms_.end; ++i) {
      const Site<Tangent, Real> site(pass_, block_, i);
      if (!config_.hip_hop) {
        norms_backward(site, weights_.scales);
      } else {
        config_.l_max == 3 ? invariants_backward<3>(site) : invariants_backward<2>(site);
      }
      const Both<Real> g_tensors = matrix_of(pass_, {primal_.g_tensors, tape_.g_tensors}, i);
      angular.add_gradient(i, block_, {primal_.messages, tape_.messages}, g_tensors);
      angular.spread(i, g_tensors, tape_.g_messages);
    }
  }

  // z[n + 1] = skip + softplus(active[n]) outer + bias. Softplus replaces its argument.
  void finish_layer(int n, const Rows<Real> skip) const {
    const Rows<Real> active = tape_.active[n], slope = tape_.slope[n], next = tape_.z[n + 1];
    const auto keep = [=](int i, int a, const Sloped<Lanes<Real>>& y) {
      store(active[i] + a, y.value), store(slope[i] + a, y.slope);
    };
    if (pass_.primal) {
      const Rows<Real> known = primal_.slope[n];
      for_each_lanes([=](int i, int a) {
        keep(i, a, softplus_tangent(load(known[i] + a), load(active[i] + a)));
      });
    } else {
      const Real* shift = weights_.outer[n].bias;
      for_each_lanes([=](int i, int a) {
        keep(i, a, softplus(load(active[i] + a)));
        store(next[i] + a, load(skip[i] + a) + load(shift + a));
      });
    }
    apply(active, width_, weights_.outer[n].matrix, next, pass_.primal ? skip : next);
  }

  template <bool Tangent>
  void activate_backward(int n) const {
    const Both<Real> g{primal_.g_active[n], tape_.g_active[n]},
        slope{primal_.slope[n], tape_.slope[n]};
    const Rows<Real> out = tape_.g_argument[n];
    for_each_lanes([=](int i, int a) {
      const Row<Tangent, Real> first{g.primal[i], g.own[i]}, second{slope.primal[i], slope.own[i]};
      store(out[i] + a, kept(first.lanes(a) * second.lanes(a)));
    });
  }

  void read_out() const {
    for (int i = atoms_.begin; i < atoms_.end; ++i) {
      const Real* z = tape_.z[n_layers_][i];
      Lanes<Real> sum{};
      for (int a = 0; a < width_; a += kLanes<Real>)
        sum += load(z + a) * load(weights_.readout + a);
      double energy = block_ ? pass_.tape.energies[i] : 0;
      for (int lane = 0; lane < kLanes<Real>; ++lane) energy += sum[lane];
      pass_.tape.energies[i] = energy;
    }
  }

  void read_out_backward() const {
    const bool last = block_ == config_.n_interactions - 1;
    const Rows<Real> later = last ? Rows<Real>{} : pass_.tape.blocks[block_ + 1].g_z[0];
    const Real uniform = pass_.primal ? 0 : 1;
    const Strided<Real> seeds = pass_.energy_weights
                                    ? Strided<Real>{pass_.energy_weights + atoms_.begin, 1, 0}
                                    : Strided<Real>{&uniform, 0, 0};
    multiply(seeds, {weights_.readout, 0, kPanel},
             onto(from(tape_.g_z[n_layers_], atoms_.begin), from(later, atoms_.begin)),
             {atoms_.size(), width_, 1});
  }

  const Pass<Real>& pass_;
  const Config& config_;
  const PackedBlock<Real>& weights_;
  const BlockTape<Real>&tape_, &primal_;
  const int block_, width_, n_layers_;
  const Span atoms_;
};

template <class Real>
void receive(const Pass<Real>& pass, int index, Span atoms) {
  const Block<Real> block(pass, index, atoms);
  pass.primal ? block.template forward<true>() : block.template forward<false>();
}

template <class Real>
void receive_backward(const Pass<Real>& pass, int index, Span atoms) {
  const Block<Real> block(pass, index, atoms);
  pass.primal ? block.template backward<true>() : block.template backward<false>();
}

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

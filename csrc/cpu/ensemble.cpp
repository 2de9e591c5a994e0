#include "cpu/ensemble.h"

#include <algorithm>

#include "cpu/workspace.h"

namespace ccreact::cpu {
namespace {

// Copies tensors into an arena, with each matrix in the order in which a product reads it.
template <class Real>
struct Packer {
  const Config& config;
  Arena& arena;

  const Real* copy(const Real* source, int size) const {
    Real* out = arena.take<Real>(size);
    if (out) std::copy_n(source, size, out);
    return out;
  }

  // Element (k, n) of the source is at k * row + n * step.
  Panels<Real> panels(const Real* source, int depth, int columns, int row, int step) const {
    Real* const packed = arena.take<Real>(size_t(depth) * columns);
    Real* out = packed;
    for (int first = 0; packed && first < columns; first += kPanel) {
      for (int k = 0; k < depth; ++k, out += kPanel) {
        const Real* line = source + k * row + first * step;
        CCR_UNROLL
        for (int n = 0; n < kPanel; ++n) out[n] = line[n * step];
      }
    }
    return {packed, kPanel, depth * kPanel};
  }

  // A matrix that takes the one-hot element stays row-major, and needs no transpose.
  Linear<Real> linear(const Real* matrix, int inputs, int outputs,
                      const Real* bias = nullptr) const {
    if (bias) bias = copy(bias, outputs);
    if (inputs == kSpecies) return {{copy(matrix, inputs * outputs), outputs, kPanel}, {}, bias};
    return {panels(matrix, inputs, outputs, outputs, 1),
            panels(matrix, outputs, inputs, 1, outputs), bias};
  }

  PackedBlock<Real> block(const BlockTensors<const Real>& source, int inputs) const {
    const int width = config.n_features;
    const auto layer = [&](int index) {
      return linear(source.layer_weights + index * width * width, width, width,
                    source.layer_biases + index * width);
    };
    PackedBlock<Real> out{};
    out.interaction = linear(source.interaction, inputs, config.n_sensitivities * width);
    if (config.hip_hop) out.mixing = linear(source.mixing, config.n_invariants * width, width);
    if (!config.hip_hop) out.scales = copy(source.scales, config.l_max * width);
    out.inner[0] = linear(source.self_weight, inputs, width, source.self_bias);
    out.outer[0] = linear(source.out_weight, width, width, source.out_bias);
    for (int n = 0; n < config.n_atom_layers; ++n) {
      out.inner[n + 1] = layer(2 * n), out.outer[n + 1] = layer(2 * n + 1);
    }
    out.readout = copy(source.readout, width);
    return out;
  }

  PackedMember<Real> member(const MemberTensors<const Real>& source) const {
    PackedMember<Real> out{};
    out.embedding = linear(source.embedding, kSpecies, config.n_features);
    for (int b = 0; b < config.n_interactions; ++b) {
      out.blocks[b] = block(source.blocks[b], config.n_inputs(b));
    }
    return out;
  }
};

}  // namespace

template <class Real>
Ensemble<Real>::Ensemble(const Config& config, const Kernels<Real>& kernels,
                         const EnsembleView<Real>& tensors, const PerSpecies& atomic_energies)
    : config(config), kernels(kernels), atomic_energies(atomic_energies) {
  const Packer<Real> packer{config, storage_};
  storage_.fill([&] {
    members.clear();
    for (const auto& source : tensors) members.push_back(packer.member(source));
  });
  Workspace<Real> workspace;
  const Pass<Real> start = workspace.start(*this, kLoneAtoms);
  for (const PackedMember<Real>& member : members) {
    const Pass<Real> pass = workspace.primal(start, member, Keep::kLittle);
    run_forward(kernels, pass, Team{});
    std::copy_n(pass.tape.energies, kSpecies, lone_energies.emplace_back().begin());
  }
}

template struct Ensemble<float>;
template struct Ensemble<double>;

}  // namespace ccreact::cpu

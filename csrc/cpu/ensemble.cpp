#include "cpu/ensemble.h"

#include <algorithm>

#include "cpu/workspace.h"

namespace ccreact::cpu {
namespace {

// Copies a member's tensors into an arena, in the order in which a pass reads them.
template <class Real>
class Packer {
 public:
  Packer(const Config& config, Arena& arena) : config_(config), arena_(arena) {}

  PackedMember<Real> pack(const MemberTensors<const Real>& source) {
    PackedMember<Real> out{};
    add(out.embedding, source.embedding, kSpecies, config_.n_features);
    for (int b = 0; b < config_.n_interactions; ++b) {
      add_block(out.blocks[b], source.blocks[b], config_.n_inputs(b));
    }
    for (const Matrix& m : matrices_) {
      m.out->matrix = panels(m.source, m.inputs, m.outputs, m.outputs, 1);
    }
    for (auto m = matrices_.rbegin(); m != matrices_.rend(); ++m) {
      m->out->transposed = panels(m->source, m->outputs, m->inputs, 1, m->outputs);
    }
    return out;
  }

 private:
  struct Matrix {
    Linear<Real>* out;
    const Real* source;
    int inputs, outputs;
  };

  void add_block(PackedBlock<Real>& out, const BlockTensors<const Real>& source, int inputs) {
    const int width = config_.n_features;
    add(out.interaction, source.interaction, inputs, config_.n_sensitivities * width);
    add(out.inner[0], source.self_weight, inputs, width, source.self_bias);
    if (config_.hip_hop) add(out.mixing, source.mixing, config_.n_invariants * width, width);
    if (!config_.hip_hop) out.scales = copy(source.scales, config_.l_max * width);
    add(out.outer[0], source.out_weight, width, width, source.out_bias);
    for (int n = 0; n < 2 * config_.n_atom_layers; ++n) {
      Linear<Real>& layer = n % 2 ? out.outer[n / 2 + 1] : out.inner[n / 2 + 1];
      add(layer, source.layer_weights + n * width * width, width, width,
          source.layer_biases + n * width);
    }
    out.readout = copy(source.readout, width);
  }

  // A matrix that takes the one-hot element stays row-major, and needs no transpose.
  void add(Linear<Real>& out, const Real* matrix, int inputs, int outputs,
           const Real* bias = nullptr) {
    if (bias) out.bias = copy(bias, outputs);
    if (inputs == kSpecies) {
      out.matrix = {copy(matrix, inputs * outputs), outputs, kPanel};
    } else {
      matrices_.push_back({&out, matrix, inputs, outputs});
    }
  }

  const Real* copy(const Real* source, int size) {
    Real* out = arena_.take<Real>(size);
    if (out) std::copy_n(source, size, out);
    return out;
  }

  // Element (k, n) of the source is at k * row + n * step.
  Panels<Real> panels(const Real* source, int depth, int columns, int row, int step) {
    Real* const packed = arena_.take<Real>(size_t(depth) * columns);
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

  const Config& config_;
  Arena& arena_;
  std::vector<Matrix> matrices_;
};

}  // namespace

template <class Real>
Ensemble<Real>::Ensemble(const Config& config, const Kernels<Real>& kernels,
                         const EnsembleView<Real>& tensors, const PerSpecies& atomic_energies)
    : config(config), kernels(kernels), atomic_energies(atomic_energies) {
  storage_.fill([&] {
    members.clear();
    for (const auto& source : tensors)
      members.push_back(Packer<Real>(config, storage_).pack(source));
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

// The architecture, and a view of an ensemble's tensors, in plain C++. See docs/network.md.
#pragma once

#include <vector>

#include "maths/invariants.h"
#include "maths/repulsion.h"

namespace ccreact {

constexpr int kMaxFeatures = 256, kMaxSensitivities = 32, kMaxBlocks = 4, kMaxAtomLayers = 8;

// Trivially copyable, so that it can be an argument of a CUDA kernel.
struct Config {
  bool hip_hop;  // otherwise HIP-NN-TS
  int n_features, n_sensitivities, n_interactions, n_atom_layers, l_max;
  int n_invariants;       // in use; 0 for HIP-NN-TS
  int slot[kInvariants];  // each invariant's index in `mixing`, or -1 if it is not in use
  double cutoff, first_centre, centre_spacing, sensitivity_width, epsilon;

  CCR_INLINE int n_components() const { return (l_max + 1) * (l_max + 1); }
  CCR_INLINE int n_inputs(int block) const { return block ? n_features : kSpecies; }
  CCR_INLINE double centre(int nu) const { return first_centre + nu * centre_spacing; }
};

// Row-major tensors of one block. F is n_features, and I is n_inputs(block).
template <class T>
struct BlockTensors {
  T* interaction;    // (I, n_sensitivities, F)
  T* self_weight;    // (I, F)
  T* self_bias;      // (F)
  T* out_weight;     // (F, F)
  T* out_bias;       // (F)
  T* layer_weights;  // (n_atom_layers, 2, F, F)
  T* layer_biases;   // (n_atom_layers, 2, F)
  T* readout;        // (F)
  T* mixing;         // (n_invariants, F, F), HIP-HOP only
  T* scales;         // (l_max, F), HIP-NN-TS only
};

template <class T>
struct MemberTensors {
  T* embedding;  // (4, F)
  BlockTensors<T> blocks[kMaxBlocks];
};

// Calls visit(block, name, pointer, elements) for each tensor; the embedding's block is -1.
template <class Member, class Visit>
void for_each_tensor(const Config& config, Member& member, Visit visit) {
  const int width = config.n_features, square = width * width, layers = 2 * config.n_atom_layers;
  visit(-1, "embedding", member.embedding, kSpecies * width);
  for (int b = 0; b < config.n_interactions; ++b) {
    auto& block = member.blocks[b];
    visit(b, "interaction", block.interaction, config.n_inputs(b) * config.n_sensitivities * width);
    visit(b, "self_weight", block.self_weight, config.n_inputs(b) * width);
    visit(b, "self_bias", block.self_bias, width);
    visit(b, "out_weight", block.out_weight, square);
    visit(b, "out_bias", block.out_bias, width);
    visit(b, "layer_weights", block.layer_weights, layers * square);
    visit(b, "layer_biases", block.layer_biases, layers * width);
    visit(b, "readout", block.readout, width);
    if (config.hip_hop) visit(b, "mixing", block.mixing, config.n_invariants * square);
    if (!config.hip_hop) visit(b, "scales", block.scales, config.l_max * width);
  }
}

// Borrowed from the caller's arrays.
template <class T>
using EnsembleView = std::vector<MemberTensors<const T>>;

}  // namespace ccreact

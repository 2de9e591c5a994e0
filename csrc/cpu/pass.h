// What one member's pass over some atoms reads and writes, and the kernels that carry it out.
//
// A pass is primal (energies and their gradient) or tangent (the derivative of a finished primal
// pass along a displacement of the atoms). Both have the same arrays, so a dual number is the same
// element of each. Only plain structs belong here: every instruction set compiles this header.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/network.h"

namespace ccreact::cpu {

constexpr int kPanel = 16;  // columns; the width of every matrix is a multiple of it
constexpr int kMaxLayers = kMaxAtomLayers + 1;

CCR_INLINE int padded(int count) { return (count + kPanel - 1) / kPanel * kPanel; }

// One row of an array per atom or per pair. With stride 0 all rows share their storage.
template <class Real>
struct Rows {
  Real* data;
  ptrdiff_t stride;

  CCR_INLINE Real* operator[](ptrdiff_t row) const { return data + row * stride; }
};

// The right-hand side of a product. Element (k, n) is at k * row + n / kPanel * panel + n % kPanel.
template <class Real>
struct Panels {
  const Real* data;
  ptrdiff_t row, panel;
};

template <class Real>
struct Linear {
  Panels<Real> matrix, transposed;
  const Real* bias;
};

// Layer 0 is the one that takes h, with self_weight and out_weight.
template <class Real>
struct PackedBlock {
  Linear<Real> interaction, mixing, inner[kMaxLayers], outer[kMaxLayers];
  const Real *readout, *scales;
};

template <class Real>
struct PackedMember {
  Linear<Real> embedding;
  PackedBlock<Real> blocks[kMaxBlocks];
};

// One block's intermediates. g_x is the gradient of the energy with respect to x.
template <class Real>
struct BlockTape {
  Rows<Real> sent, g_sent;          // (atoms, n_sensitivities F): z times `interaction`
  Rows<Real> messages, g_messages;  // (pairs, F). Row (i, j) is for atom i, in g_messages for j.
  Rows<Real> tensors, g_tensors;    // (atoms, n_components F): T
  Rows<Real> normed, g_normed;      // (atoms, n_invariants F)
  Rows<Real> norm_scales;           // (atoms, n_invariants)
  Rows<Real> z[kMaxLayers + 1], g_z[kMaxLayers + 1];     // before each layer, and after the last
  Rows<Real> active[kMaxLayers], g_active[kMaxLayers];   // softplus's value
  Rows<Real> slope[kMaxLayers], g_argument[kMaxLayers];  // its slope; its argument's gradient
};

template <class Real>
struct Tape {
  BlockTape<Real> blocks[kMaxBlocks];
  Rows<Real> g_radial, g_angular;  // summed over the blocks
  double* energies;                // (atoms)
};

// Functions of the positions alone, which all members share. One row per pair.
template <class Real>
struct Geometry {
  Rows<Real> radial, angular;  // s and Y
  Rows<Real> radial_slope;     // ds/dr, and then 1/r at inverse_r; both for i < j only
  Rows<Real> inverse_r;
};

struct Span {
  int begin, end;

  CCR_INLINE int size() const { return end - begin; }
};

template <class Real>
struct Pass {
  const Config* config;
  const PackedMember<Real>* member;
  int n_atoms;
  const int32_t *species, *first, *other, *reverse;  // as in Neighbours
  const double* positions;
  Geometry<Real> geometry;
  Tape<Real> tape;

  // The rest is set in a tangent pass only.
  const Pass* primal;
  const double* displacements;  // (atoms, 3)
  const Span* moving;           // each atom's pairs whose geometry has a tangent
  const Real* energy_weights;   // (atoms), in training: adds that multiple of the primal gradient

  CCR_INLINE Span pairs(int atom) const { return {first[atom], first[atom + 1]}; }
};

// In the order of use. A stage may be split over atoms, but must end before the next one starts.
template <class Real>
struct Kernels {
  using Stage = void (*)(const Pass<Real>&, int block, Span atoms);

  void (*form_geometry)(const Pass<Real>&);
  Stage send, receive, receive_backward, send_backward;
  void (*add_position_gradient)(const Pass<Real>&, double* gradient);
  void (*add_weight_gradient)(const Pass<Real>& tangent, const MemberTensors<Real>& gradient);
};

struct InstructionSet {
  Kernels<float> float32;
  Kernels<double> float64;
};

}  // namespace ccreact::cpu

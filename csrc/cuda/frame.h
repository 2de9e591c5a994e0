// The data that the kernels work on. docs/cuda.md describes the schedule.
#pragma once

#include <cstddef>

#include "common/network.h"

namespace ccreact::cuda {

constexpr int kWarp = 32;
// Features are padded with zero weights to whole slabs, and sensitivities to whole bands.
constexpr int kSlab = 64, kBand = 16;
constexpr int kAbsent = -1;

CCR_INLINE int divide_up(int count, int size) { return (count + size - 1) / size; }

// N floats that move in one instruction.
template <int N>
struct alignas(4 * N) Packet {
  float at[N];
};

// An atom. It owns the pair slots from `first` up to the next atom's.
struct Site {
  double position[3];
  int species, first;
};

// The other atom of a pair.
struct alignas(8) Link {
  int atom, species;
};

struct alignas(16) Bearing {
  float direction[3], inverse_distance;  // towards the other atom
};

struct alignas(16) Band {
  float value[kBand], slope[kBand];
};

// The ensemble's verdict on an atom.
struct Verdict {
  double force[3], spread[3], clearance;
};

// A dense layer, forwards or backwards. Each atom has a record of floats for each member, and each
// member a block of parameters; these are offsets into them, or kAbsent.
//
//   output = finish(input . matrix + bias[species] + addend)
struct Step {
  enum Finish { kNothing, kSoftplusSavingGate, kMultiplyByGate };
  int input = 0, n_inputs = 0, output = 0, n_outputs = 0;  // the two must not overlap
  int matrix = 0;                                          // (output slabs, n_inputs, kSlab)
  int bias = kAbsent;                                      // (kSpecies, n_outputs)
  int addend = kAbsent, gate = kAbsent;
  Finish finish = kNothing;
};

// The steps that one launch runs.
struct Chain {
  int begin, end;
};

// Offsets of one interaction block. Each gradient overwrites the quantity that it belongs to.
struct Stage {
  int table;       // parameters (kSpecies, slabs, sensitivities, kSlab): the first block's z W
  int projection;  // record (slabs, sensitivities, kSlab): a later block's z W
  int tensors;     // record (slabs, kComponents, kSlab): T
  int features;    // record (slabs, kSlab): z after the block
  int readout;     // parameters (slabs, kSlab)
  Chain forward, backward;
};

// An ensemble as it lies on the device.
struct Layout {
  Config config;
  int n_members, n_slabs, n_bands, n_invariants;
  int record_size, parameters_size;
  int invariants;  // record (slabs, n_invariants, kSlab): the input of `mixing`, in every block
  Stage stages[kMaxBlocks];
};

// All that a kernel needs for one group of molecules.
struct Frame {
  Layout layout;
  int n_atoms, n_slots;
  const float* parameters;  // (members, parameters_size)
  const Step* steps;
  const Site* sites;      // (atoms + 1)
  const int* candidates;  // (slots): atoms that may be within the cutoff, ascending for each site
  int* n_pairs;           // (atoms): how many are. They fill the site's first slots.
  Link* links;            // (slots)
  Bearing* bearings;      // (slots)
  Band* bands;            // (bands, slots)
  int* reverse;           // (slots): the slot of the same two atoms in the other order
  float* pulls;           // (members, slabs, slots, 4): forces of the site's messages on the site
  float* records;         // (members, atoms, record_size)
  Verdict* verdicts;      // (atoms)
  double* energies;       // (atoms, members), with the repulsion but without reference energies

  CCR_INLINE float* record(int member, int atom) const {
    return records + (size_t(member) * n_atoms + atom) * layout.record_size;
  }
  CCR_INLINE const float* parameters_of(int member) const {
    return parameters + size_t(member) * layout.parameters_size;
  }
  CCR_INLINE float* pulls_of(int member, int slab) const {
    return pulls + (size_t(member) * layout.n_slabs + slab) * n_slots * 4;
  }
};

}  // namespace ccreact::cuda

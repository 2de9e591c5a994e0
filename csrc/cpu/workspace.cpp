#include "cpu/workspace.h"

#include <algorithm>

namespace ccreact::cpu {
namespace {

constexpr int kChunkAtoms = 48;

constexpr int32_t kLoneNumbers[] = {1, 6, 7, 8};
constexpr double kLonePositions[3 * kSpecies] = {};
constexpr int64_t kLoneOffsets[] = {0, 1, 2, 3, 4};

// Cuts the arrays of a pass out of an arena.
template <class Real>
struct Layout {
  const Config& config;
  size_t n_atoms, n_pairs;
  Arena& arena;

  Layout(const Pass<Real>& pass, Arena& arena)
      : config(*pass.config), n_atoms(pass.n_atoms), n_pairs(pass.first[n_atoms]), arena(arena) {}

  Rows<Real> per_atom(int width) const { return {arena.take<Real>(n_atoms * width), width}; }
  Rows<Real> per_pair(int width) const { return {arena.take<Real>(n_pairs * width), width}; }

  Geometry<Real> geometry() const {
    const int radial = padded(config.n_sensitivities);
    return {per_pair(radial), per_pair(kComponents), per_pair(radial), per_pair(1)};
  }

  void add_gradients(BlockTape<Real>& tape, Keep keep) const {
    const int width = config.n_features;
    tape.g_messages = per_pair(width);
    tape.g_tensors = per_atom(config.n_components() * width);
    tape.g_normed = per_atom(config.n_invariants * width);
    tape.g_sent = per_atom(config.n_sensitivities * width);
    tape.g_z[0] = per_atom(width);
    for (int n = 0; n <= config.n_atom_layers; ++n) {
      const bool fresh = keep == Keep::kAll;
      tape.g_z[n + 1] = fresh ? per_atom(width) : tape.g_z[0];
      tape.g_active[n] = fresh || n == 0 ? per_atom(width) : tape.g_active[0];
      tape.g_argument[n] = fresh ? per_atom(width) : tape.g_active[0];
    }
  }

  void add_values(BlockTape<Real>& tape, int block) const {
    const int width = config.n_features;
    if (block) tape.sent = per_atom(config.n_sensitivities * width);
    tape.messages = per_pair(width);
    tape.tensors = per_atom(config.n_components() * width);
    tape.normed = per_atom(config.n_invariants * width);
    tape.norm_scales = per_atom(config.n_invariants);
    for (int n = 0; n <= config.n_atom_layers; ++n) {
      tape.z[n + 1] = per_atom(width), tape.active[n] = per_atom(width),
                 tape.slope[n] = per_atom(width);
    }
  }

  // The first block's input is left null.
  Tape<Real> tape(Keep keep) const {
    Tape<Real> tape{};
    for (int b = 0; b < config.n_interactions; ++b) {
      BlockTape<Real>& block = tape.blocks[b];
      if (b) block = tape.blocks[b - 1], block.z[0] = block.z[config.n_atom_layers + 1];
      if (b == 0 || keep == Keep::kAll) add_gradients(block, keep);
      add_values(block, b);
    }
    tape.g_radial = per_pair(padded(config.n_sensitivities));
    tape.g_angular = per_pair(kComponents);
    tape.energies = arena.take<double>(n_atoms);
    return tape;
  }
};

template <class Real>
void run_stage(typename Kernels<Real>::Stage stage, const Pass<Real>& pass, int block,
               const Team& team) {
  const int64_t atoms = pass.n_atoms, tiles = (atoms + kChunkAtoms - 1) / kChunkAtoms;
  if (tiles == 1) return stage(pass, block, {0, pass.n_atoms});
  team.for_each(int(tiles), [&](int tile, int) {
    stage(pass, block, {int(tile * atoms / tiles), int((tile + 1) * atoms / tiles)});
  });
}

// The pairs of atom i that involve the moving atom.
template <class Real>
Span moving_pairs(const Pass<Real>& pass, int i, int moving_atom) {
  const Span all = pass.pairs(i);
  if (moving_atom < 0 || moving_atom == i) return all;
  const auto found = std::equal_range(pass.other + all.begin, pass.other + all.end, moving_atom);
  return {int(found.first - pass.other), int(found.second - pass.other)};
}

}  // namespace

const Batch kLoneAtoms{kLoneNumbers, kLonePositions, kLoneOffsets, kSpecies};

template <class Real>
Pass<Real> Workspace<Real>::start(const Ensemble<Real>& ensemble, const Batch& batch) {
  neighbours_.build(batch, ensemble.config.cutoff);
  Pass<Real> pass{};
  pass.config = &ensemble.config;
  pass.n_atoms = int(batch.n_atoms());
  pass.species = neighbours_.species.data(), pass.first = neighbours_.first.data();
  pass.other = neighbours_.other.data(), pass.reverse = neighbours_.reverse.data();
  pass.positions = batch.positions + 3 * batch.offsets[0];
  const Layout<Real> layout(pass, geometry_);
  Rows<Real>& one_hot = pass.tape.blocks[0].z[0];
  geometry_.fill([&] { pass.geometry = layout.geometry(), one_hot = layout.per_atom(kSpecies); });
  for (int i = 0; i < pass.n_atoms; ++i) {
    for (int s = 0; s < kSpecies; ++s) one_hot[i][s] = s == pass.species[i];
  }
  ensemble.kernels.form_geometry(pass);
  return pass;
}

template <class Real>
Pass<Real> Workspace<Real>::primal(const Pass<Real>& start, const PackedMember<Real>& member,
                                   Keep keep) {
  Pass<Real> pass = start;
  pass.member = &member;
  primal_.fill([&] { pass.tape = Layout<Real>(pass, primal_).tape(keep); });
  pass.tape.blocks[0].z[0] = start.tape.blocks[0].z[0];
  return pass;
}

template <class Real>
Pass<Real> Workspace<Real>::tangent(const Kernels<Real>& kernels, const Pass<Real>& primal,
                                    int moving_atom, Keep keep) {
  moving_.resize(primal.n_atoms);
  for (int i = 0; i < primal.n_atoms; ++i) moving_[i] = moving_pairs(primal, i, moving_atom);
  Pass<Real> pass = primal;
  pass.primal = &primal, pass.displacements = displacements.data(), pass.moving = moving_.data();
  const Layout<Real> layout(pass, tangent_);
  tangent_.fill([&] { pass.geometry = layout.geometry(), pass.tape = layout.tape(keep); });
  kernels.form_geometry(pass);
  return pass;
}

template <class Real>
size_t Workspace<Real>::bytes() const {
  return geometry_.capacity() + primal_.capacity() + tangent_.capacity();
}

template <class Real>
void run_forward(const Kernels<Real>& kernels, const Pass<Real>& pass, const Team& team) {
  for (int block = 0; block < pass.config->n_interactions; ++block) {
    run_stage(kernels.send, pass, block, team);
    run_stage(kernels.receive, pass, block, team);
  }
}

template <class Real>
void run(const Kernels<Real>& kernels, const Pass<Real>& pass, const Team& team) {
  run_forward(kernels, pass, team);
  for (int block = pass.config->n_interactions - 1; block >= 0; --block) {
    run_stage(kernels.receive_backward, pass, block, team);
    run_stage(kernels.send_backward, pass, block, team);
  }
}

std::vector<Batch> split_into_chunks(const Batch& batch) {
  std::vector<Batch> chunks;
  for (int64_t begin = 0, end; begin < batch.n_molecules; begin = end) {
    end = begin + 1;
    while (end < batch.n_molecules && batch.slice(begin, end + 1).n_atoms() <= kChunkAtoms) ++end;
    chunks.push_back(batch.slice(begin, end));
  }
  return chunks;
}

template class Workspace<float>;
template class Workspace<double>;
template void run_forward(const Kernels<float>&, const Pass<float>&, const Team&);
template void run_forward(const Kernels<double>&, const Pass<double>&, const Team&);
template void run(const Kernels<float>&, const Pass<float>&, const Team&);
template void run(const Kernels<double>&, const Pass<double>&, const Team&);

}  // namespace ccreact::cpu

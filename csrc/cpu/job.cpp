#include "cpu/job.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "maths/dual.h"

namespace ccreact::cpu {
namespace {

// Above this, threads share one member's pass instead of holding a tape each.
constexpr int kLargeAtoms = 256;

// Calls visit(i, j, x_j - x_i, r) for each pair with i < j.
template <class Real, class Visit>
void for_each_pair(const Pass<Real>& pass, Visit visit) {
  for (int i = 0; i < pass.n_atoms; ++i) {
    for (int pair = pass.first[i]; pair < pass.first[i + 1]; ++pair) {
      const int j = pass.other[pair];
      if (j < i) continue;
      double d[3];
      for (int p = 0; p < 3; ++p) d[p] = pass.positions[3 * j + p] - pass.positions[3 * i + p];
      visit(i, j, d, std::sqrt(contract<3>(d, d)));
    }
  }
}

// Sets the clearances, adds the repulsive forces, and returns each atom's energy outside the
// network.
template <class Real>
std::vector<double> add_fixed_terms(const Ensemble<Real>& ensemble, const Pass<Real>& pass,
                                    const Predictions& out) {
  std::vector<double> energies(pass.n_atoms);
  for (int i = 0; i < pass.n_atoms; ++i) energies[i] = ensemble.atomic_energies[pass.species[i]];
  std::fill_n(out.clearances, pass.n_atoms, std::numeric_limits<double>::infinity());
  for_each_pair(pass, [&](int i, int j, const double* d, double r) {
    const int a = pass.species[i], b = pass.species[j];
    for (int atom : {i, j}) {
      out.clearances[atom] = std::min(out.clearances[atom], relative_distance(r, a, b));
    }
    if (r >= repulsion_range(a, b)) return;
    const Sloped<double> wall = repulsion(r, a, b);
    energies[i] += wall.value;
    for (int p = 0; p < 3; ++p) {
      out.forces[3 * i + p] += wall.slope * d[p] / r,
          out.forces[3 * j + p] -= wall.slope * d[p] / r;
    }
  });
  return energies;
}

template <class Real>
void add_repulsion_hessian(const Pass<Real>& pass, double* out) {
  const size_t size = 3 * pass.n_atoms;
  for_each_pair(pass, [&](int i, int j, const double* d, double r) {
    if (r >= repulsion_range(pass.species[i], pass.species[j])) return;
    const Dual<double> slope =
        repulsion(Dual<double>{r, 1}, pass.species[i], pass.species[j]).slope;
    for (int p = 0; p < 3; ++p) {
      for (int q = 0; q < 3; ++q) {
        const double along = d[p] * d[q] / (r * r);
        const double term = slope.tangent * along + slope.value / r * ((p == q) - along);
        for (int a : {i, j}) {
          for (int b : {i, j}) out[(3 * a + p) * size + 3 * b + q] += a == b ? term : -term;
        }
      }
    }
  });
}

// From the members' gradients (members, size).
void set_force_statistics(const std::vector<double>& gradients, size_t size,
                          const Predictions& out) {
  const size_t members = gradients.size() / size;
  for (size_t n = 0; n < size; ++n) {
    double mean = 0, variance = 0;
    for (size_t m = 0; m < members; ++m) mean += gradients[m * size + n];
    mean /= members;
    for (size_t m = 0; m < members; ++m) {
      variance += (gradients[m * size + n] - mean) * (gradients[m * size + n] - mean);
    }
    out.forces[n] = 0.0 - mean, out.forces_std[n] = std::sqrt(variance / members);
  }
}

// `out` starts at the chunk. There is one workspace for each of the team's threads.
template <class Real>
void evaluate_chunk(const Ensemble<Real>& ensemble, const Batch& chunk, const Team& team,
                    Workspace<Real>* workspaces, const Predictions& out) {
  const Pass<Real> start = workspaces->start(ensemble, chunk);
  const size_t members = ensemble.members.size(), size = 3 * start.n_atoms;
  const auto add_energies = [&](size_t member, const auto& of_atom) {
    for (int64_t b = 0, i = 0; b < chunk.n_molecules; ++b) {
      double sum = 0;
      for (; i < chunk.offsets[b + 1] - chunk.offsets[0]; ++i) sum += of_atom(i);
      out.energies[b * members + member] += sum;
    }
  };
  std::fill_n(out.energies, chunk.n_molecules * members, 0.0);
  std::vector<double>& gradients = workspaces->gradients;
  gradients.assign(members * size, 0.0);
  const Team alone;
  const bool large = start.n_atoms > kLargeAtoms;
  (large ? alone : team).for_each(int(members), [&](int m, int worker) {
    const Pass<Real> pass = workspaces[worker].primal(start, ensemble.members[m], Keep::kLittle);
    run(ensemble.kernels, pass, large ? team : alone);
    ensemble.kernels.add_position_gradient(pass, &gradients[m * size]);
    const PerSpecies& lone = ensemble.lone_energies[m];
    add_energies(m, [&](int64_t i) { return pass.tape.energies[i] - lone[pass.species[i]]; });
  });
  set_force_statistics(gradients, size, out);
  const std::vector<double> fixed = add_fixed_terms(ensemble, start, out);
  for (size_t m = 0; m < members; ++m) add_energies(m, [&](int64_t i) { return fixed[i]; });
}

// Moving all atoms together changes no force, which gives the last atom's rows for nothing.
void complete_and_symmetrise(double* hessian, size_t size, double scale) {
  for (size_t row = 0; row + 3 < size; ++row) {
    double* last = hessian + (size - 3 + row % 3) * size;
    for (size_t column = 0; column < size; ++column) last[column] -= hessian[row * size + column];
  }
  for (size_t row = 0; row < size; ++row) {
    for (size_t column = 0; column <= row; ++column) {
      double &lower = hessian[row * size + column], &upper = hessian[column * size + row];
      lower = upper = 0.5 * scale * (lower + upper);
    }
  }
}

// Returns the chunk's gradient, which lies in the workspace. Both weights start at the chunk.
template <class Real>
const Real* chunk_gradient(const Ensemble<Real>& ensemble, const Batch& chunk,
                           const double* energy_weights, const double* force_weights,
                           Workspace<Real>& workspace) {
  const Pass<Real> start = workspace.start(ensemble, chunk);
  const Pass<Real> primal = workspace.primal(start, ensemble.members[0], Keep::kAll);
  run(ensemble.kernels, primal, Team{});

  workspace.displacements.resize(3 * primal.n_atoms);
  for (int n = 0; n < 3 * primal.n_atoms; ++n) workspace.displacements[n] = -force_weights[n];
  workspace.energy_weights.clear();
  for (int64_t b = 0; b < chunk.n_molecules; ++b) {
    workspace.energy_weights.resize(chunk.slice(0, b + 1).n_atoms(), Real(energy_weights[b]));
  }
  Pass<Real> tangent = workspace.tangent(ensemble.kernels, primal, -1, Keep::kAll);
  tangent.energy_weights = workspace.energy_weights.data();
  run(ensemble.kernels, tangent, Team{});

  // Every tensor's size is a multiple of a cache line, so the arena leaves no gaps.
  MemberTensors<Real> gradient{};
  Arena& arena = workspace.weight_gradient;
  arena.fill([&] {
    for_each_tensor(ensemble.config, gradient, [&](int, const char*, Real*& tensor, int size) {
      tensor = arena.take<Real>(size);
    });
  });
  std::fill_n(gradient.embedding, count_weights(ensemble.config), Real(0));
  ensemble.kernels.add_weight_gradient(tangent, gradient);
  return gradient.embedding;
}

}  // namespace

template <class Real>
void Job<Real>::evaluate(const Batch& batch, const Predictions& out) const {
  const size_t members = ensemble.members.size(), threads = team.threads;
  const auto evaluate_with = [&](const Batch& chunk, const Team& inner, int worker) {
    const int64_t molecule = chunk.offsets - batch.offsets, atom = chunk.offsets[0];
    evaluate_chunk(ensemble, chunk, inner, &workspaces[worker],
                   {out.energies + molecule * members, out.forces + 3 * atom,
                    out.forces_std + 3 * atom, out.clearances + atom});
  };
  // Threads take whole chunks if there are enough to go round, and otherwise share each chunk.
  std::vector<Batch> chunks = split_into_chunks(batch);
  size_t whole = std::partition(chunks.begin(), chunks.end(),
                                [](const Batch& chunk) { return chunk.n_atoms() <= kLargeAtoms; }) -
                 chunks.begin();
  if (whole <= (members < threads ? members : 4 * threads)) whole = 0;
  team.for_each(int(whole),
                [&](int index, int worker) { evaluate_with(chunks[index], Team{}, worker); });
  for (size_t index = whole; index < chunks.size(); ++index) evaluate_with(chunks[index], team, 0);
}

template <class Real>
void Job<Real>::hessian(const Batch& molecule, double* out) const {
  const Pass<Real> start = workspaces[0].start(ensemble, molecule);
  const size_t size = 3 * start.n_atoms;
  std::fill_n(out, size * size, 0.0);
  for (const PackedMember<Real>& member : ensemble.members) {
    const Pass<Real> primal = workspaces[0].primal(start, member, Keep::kAll);
    run(ensemble.kernels, primal, team);
    team.for_each(int(size) - 3, [&](int row, int worker) {
      Workspace<Real>& workspace = workspaces[worker];
      workspace.displacements.assign(size, 0.0);
      workspace.displacements[row] = 1;
      const Pass<Real> tangent =
          workspace.tangent(ensemble.kernels, primal, row / 3, Keep::kLittle);
      run(ensemble.kernels, tangent, Team{});
      ensemble.kernels.add_position_gradient(tangent, out + row * size);
    });
  }
  complete_and_symmetrise(out, size, 1.0 / ensemble.members.size());
  add_repulsion_hessian(start, out);
}

template <class Real>
void Job<Real>::weight_gradient(const Batch& batch, const double* energy_weights,
                                const double* force_weights, Real* out) const {
  // Each atom's energy has that of the lone atom taken from it. The lone atoms come last.
  PerSpecies lone_weights{};
  const double no_forces[3 * kSpecies] = {};
  for (int64_t b = 0; b < batch.n_molecules; ++b) {
    for (int64_t i = batch.offsets[b]; i < batch.offsets[b + 1]; ++i) {
      lone_weights[species_of(batch.numbers[i])] -= energy_weights[b];
    }
  }
  const std::vector<Batch> chunks = split_into_chunks(batch);
  const size_t size = count_weights(ensemble.config), threads = team.threads;
  std::fill_n(out, size, Real(0));
  for (size_t first = 0; first <= chunks.size(); first += threads) {
    std::vector<const Real*> parts(std::min(threads, chunks.size() + 1 - first));
    team.for_each(int(parts.size()), [&](int n, int) {
      const bool lone = first + n == chunks.size();
      const Batch& chunk = lone ? kLoneAtoms : chunks[first + n];
      parts[n] = chunk_gradient(
          ensemble, chunk,
          lone ? lone_weights.data() : energy_weights + (chunk.offsets - batch.offsets),
          lone ? no_forces : force_weights + 3 * chunk.offsets[0], workspaces[n]);
    });
    for (const Real* part : parts) {
      for (size_t n = 0; n < size; ++n) out[n] += part[n];
    }
  }
}

template struct Job<float>;
template struct Job<double>;

}  // namespace ccreact::cpu

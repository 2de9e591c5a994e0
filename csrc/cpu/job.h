// The engine's three computations, free of Python. Every sum has a fixed order, so no result
// depends on the number of threads, nor a molecule's on the rest of its batch.
#pragma once

#include <vector>

#include "cpu/workspace.h"

namespace ccreact::cpu {

constexpr int kMaxHessianAtoms = 1000;

struct Predictions {
  double* energies;    // (molecules, members)
  double* forces;      // (atoms, 3), the members' mean
  double* forces_std;  // (atoms, 3)
  double* clearances;  // (atoms), the least relative_distance to a neighbour
};

template <class Real>
struct Job {
  const Ensemble<Real>& ensemble;
  const Team& team;
  std::vector<Workspace<Real>>& workspaces;  // one per thread

  void evaluate(const Batch& batch, const Predictions& out) const;

  // The members' mean (3N, 3N), of one molecule.
  void hessian(const Batch& molecule, double* out) const;

  // The gradient of sum energy_weights E + sum force_weights . F for the first member, with the
  // tensors end to end in the order of for_each_tensor.
  void weight_gradient(const Batch& batch, const double* energy_weights,
                       const double* force_weights, Real* out) const;
};

inline size_t count_weights(const Config& config) {
  size_t total = 0;
  MemberTensors<float> unused{};
  for_each_tensor(config, unused, [&](int, const char*, float*, int size) { total += size; });
  return total;
}

}  // namespace ccreact::cpu

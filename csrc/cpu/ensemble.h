// An ensemble ready for the kernels. It is never changed, so threads can share it.
#pragma once

#include <array>
#include <vector>

#include "cpu/arena.h"
#include "cpu/pass.h"

namespace ccreact::cpu {

using PerSpecies = std::array<double, kSpecies>;

template <class Real>
struct Ensemble {
  Ensemble(const Config& config, const Kernels<Real>& kernels, const EnsembleView<Real>& tensors,
           const PerSpecies& atomic_energies);

  Config config;
  Kernels<Real> kernels;
  PerSpecies atomic_energies;
  std::vector<PackedMember<Real>> members;
  std::vector<PerSpecies> lone_energies;  // each member's output for an atom without neighbours

 private:
  Arena storage_;
};

}  // namespace ccreact::cpu

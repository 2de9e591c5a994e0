// One thread's memory, from which passes are set up, and the order in which their stages run.
#pragma once

#include <vector>

#include "common/neighbours.h"
#include "cpu/ensemble.h"
#include "cpu/team.h"

namespace ccreact::cpu {

// H, C, N and O, each a molecule of its own.
extern const Batch kLoneAtoms;

// Whether a later pass will read this one's gradients. If not, they share storage.
enum class Keep { kLittle, kAll };

// Each call invalidates what the same method returned before.
template <class Real>
class Workspace {
 public:
  // Finds the neighbours and the geometry, which passes in any workspace can then share.
  Pass<Real> start(const Ensemble<Real>& ensemble, const Batch& batch);

  Pass<Real> primal(const Pass<Real>& start, const PackedMember<Real>& member, Keep keep);

  // The tangent of a finished pass along `displacements`, in which only `moving_atom` moves, or
  // any atom if that is negative.
  Pass<Real> tangent(const Kernels<Real>& kernels, const Pass<Real>& primal, int moving_atom,
                     Keep keep);

  size_t bytes() const;

  std::vector<double> displacements;  // (atoms, 3)
  std::vector<double> gradients;      // (members, atoms, 3)
  std::vector<Real> energy_weights;   // (atoms)
  Arena weight_gradient;

 private:
  Neighbours neighbours_;
  std::vector<Span> moving_;
  Arena geometry_, primal_, tangent_;
};

template <class Real>
void run_forward(const Kernels<Real>& kernels, const Pass<Real>& pass, const Team& team);

// Forward, then backward as far as the gradients of s and Y.
template <class Real>
void run(const Kernels<Real>& kernels, const Pass<Real>& pass, const Team& team);

// Consecutive molecules with few enough atoms to stay in cache together, or one larger molecule.
std::vector<Batch> split_into_chunks(const Batch& batch);

}  // namespace ccreact::cpu

// An ensemble on a GPU: energies and forces of batches, in groups that fit the card's memory.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/group.h"
#include "cuda/workspace.h"

namespace ccreact::cuda {

// The caller's arrays, indexed as the batch is.
struct Results {
  double* member_energies;  // (molecules, members)
  double* forces;           // (atoms, 3)
  double* spreads;          // (atoms, 3)
  double* clearances;       // (atoms)
};

// Throws DeviceFailure, with the cause and the remedy, unless this GPU can be used.
void require_device(int device);

class Engine {
 public:
  Engine(const Config& config, const EnsembleView<float>& members,
         const std::array<double, kSpecies>& atomic_energies, int device);

  int n_members() const { return ensemble_.layout.n_members; }

  // Calls from several threads take turns.
  void evaluate(const Batch& batch, const Results& results);

 private:
  // Two groups are under way at a time, so that the host's work hides behind the device's.
  struct Flight {
    Group group;
    std::unique_ptr<Workspace> workspace;
    bool under_way = false;
  };

  void measure_lone_atoms();
  void start(Flight& flight, const Batch& batch, size_t budget);
  void evaluate_groups(const Batch& batch, const Results& results);
  void collect(Flight& flight, const Batch& batch, const Results& results) const;
  void sum_energies(const Flight& flight, int begin, int end, double* sums) const;
  void release_workspaces();

  int device_, n_multiprocessors_;
  std::array<double, kSpecies> atomic_energies_;
  std::vector<double> lone_energies_;  // (species, members), of the network
  DeviceArray<float> parameters_;
  DeviceArray<Step> steps_;
  Frame ensemble_{};
  Flight flights_[2];
  std::mutex turn_;
};

}  // namespace ccreact::cuda

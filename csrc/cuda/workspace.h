// The buffers of one group of molecules, and the launches that fill them.
#pragma once

#include <map>
#include <utility>

#include "cuda/group.h"
#include "cuda/runtime.h"

namespace ccreact::cuda {

class Workspace {
 public:
  // `ensemble` is a frame of which only the layout, the parameters and the steps are set.
  Workspace(const Frame& ensemble, int n_multiprocessors);
  ~Workspace();

  // Returns before the device has finished. Throws OutOfMemory if the group does not fit.
  void start(const Group& group);
  void wait() const { wait_for(stream_.get()); }

  // After wait(), as in Frame.
  const Verdict* verdicts() const { return host_verdicts_.data(); }
  const double* energies() const { return host_energies_.data(); }

 private:
  void reserve(int n_atoms, int n_slots);
  void enqueue() const;

  Frame frame_;
  int n_multiprocessors_;
  Stream stream_ = create_stream();
  PinnedArray<Site> host_sites_;
  PinnedArray<int> host_candidates_;
  PinnedArray<Verdict> host_verdicts_;
  PinnedArray<double> host_energies_;
  DeviceArray<Site> sites_;
  DeviceArray<int> candidates_, n_pairs_, reverse_;
  DeviceArray<Link> links_;
  DeviceArray<Bearing> bearings_;
  DeviceArray<Band> bands_;
  DeviceArray<float> pulls_, records_;
  DeviceArray<Verdict> verdicts_;
  DeviceArray<double> energies_;
  std::map<std::pair<int, int>, Replay> replays_;  // by atoms and slots; null if seen only once
};

}  // namespace ccreact::cuda

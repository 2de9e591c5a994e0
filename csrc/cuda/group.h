// The consecutive molecules of a batch that go to the device together.
#pragma once

#include <vector>

#include "common/neighbours.h"
#include "cuda/frame.h"

namespace ccreact::cuda {

struct Group {
  Batch molecules;
  std::vector<Site> sites;  // ends with one that only marks the last slot
  std::vector<int> candidates;

  int n_atoms() const { return int(sites.size()) - 1; }
  int n_slots() const { return int(candidates.size()); }
  // Of device memory, to within a few bytes an atom.
  size_t bytes(const Layout& layout) const;

  // Takes molecules from the front of a batch, at least one, until they need `budget` bytes.
  void fill(const Batch& batch, const Layout& layout, size_t budget);

 private:
  void add(const Batch& molecule, double cutoff);
};

}  // namespace ccreact::cuda

#include "cuda/group.h"

namespace ccreact::cuda {
namespace {

// Up to this size every other atom is a candidate, so the launches do not depend on the geometry
// and can be replayed. A larger molecule is screened by a cell list, which keeps the cost linear.
constexpr int kUnscreenedAtoms = 256;

}  // namespace

size_t Group::bytes(const Layout& layout) const {
  const size_t per_atom = sizeof(float) * layout.n_members * layout.record_size;
  const size_t per_slot = sizeof(Link) + sizeof(Bearing) + 2 * sizeof(int) +
                          sizeof(Band) * layout.n_bands +
                          sizeof(Packet<4>) * layout.n_members * layout.n_slabs;
  return sites.size() * per_atom + candidates.size() * per_slot;
}

void Group::fill(const Batch& batch, const Layout& layout, size_t budget) {
  sites.clear();
  candidates.clear();
  int64_t taken = 0;
  do {
    add(batch.slice(taken, taken + 1), layout.config.cutoff);
  } while (++taken < batch.n_molecules && bytes(layout) < budget);
  molecules = batch.slice(0, taken);
  sites.push_back({{}, 0, n_slots()});
}

void Group::add(const Batch& molecule, double cutoff) {
  const int size = int(molecule.n_atoms()), first_atom = int(sites.size()), first_slot = n_slots();
  const bool screened = size > kUnscreenedAtoms;
  Neighbours near;
  if (screened) near.build(molecule, cutoff);
  for (int i = 0; i < size; ++i) {
    const int64_t atom = molecule.offsets[0] + i;
    const double* x = molecule.positions + 3 * atom;
    const int first = first_slot + (screened ? near.first[i] : i * (size - 1));
    sites.push_back({{x[0], x[1], x[2]}, species_of(molecule.numbers[atom]), first});
  }
  candidates.resize(first_slot + (screened ? near.other.size() : size * (size - 1)));
  int* slot = candidates.data() + first_slot;
  for (const int other : near.other) *slot++ = first_atom + other;
  for (int i = 0; i < size && !screened; ++i) {
    for (int j = 0; j < size - 1; ++j) *slot++ = first_atom + j + (j >= i);
  }
}

}  // namespace ccreact::cuda

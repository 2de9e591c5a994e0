// Neighbour lists of a batch of molecules, in time linear in the number of atoms.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace ccreact {

// Input that cannot be evaluated. Python sees a StructureError.
struct BadStructure : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

constexpr int64_t kMaxAtoms = 50'000;     // in one structure
constexpr int64_t kMaxPairs = 6'000'000;  // ordered, in one neighbour list

// Molecules packed end to end. Molecule b owns the atoms from offsets[b] up to offsets[b + 1].
struct Batch {
  const int32_t* numbers;
  const double* positions;  // (atoms, 3) in Angstrom
  const int64_t* offsets;
  int64_t n_molecules;

  int64_t n_atoms() const { return offsets[n_molecules] - offsets[0]; }
  Batch slice(int64_t begin, int64_t end) const {
    return {numbers, positions, offsets + begin, end - begin};
  }
};

// Throws BadStructure for an unknown element, a position that is not finite, or too many atoms.
void check(const Batch& batch);

// 0 to 3 for H, C, N and O; otherwise -1.
inline int species_of(int number) {
  return number == 1 ? 0 : number >= 6 && number <= 8 ? number - 5 : -1;
}

// Ordered pairs closer than the cutoff. Atoms are counted from the batch's first.
struct Neighbours {
  std::vector<int32_t> species;  // (atoms)
  std::vector<int32_t> first;    // (atoms + 1): atom i owns the pairs first[i] up to first[i + 1]
  std::vector<int32_t> other;    // (pairs): j, ascending within each i
  std::vector<int32_t> reverse;  // (pairs): where (j, i) is

  // Reuses the storage. Throws BadStructure past kMaxPairs.
  void build(const Batch& batch, double cutoff);
};

}  // namespace ccreact

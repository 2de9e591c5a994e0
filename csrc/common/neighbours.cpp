#include "common/neighbours.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

namespace ccreact {
namespace {

constexpr int kCellListFrom = 256;  // atoms; below this, testing every pair is faster

bool within(const double* a, const double* b, double cutoff) {
  const double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return x * x + y * y + z * z < cutoff * cutoff;
}

// Atoms sorted by cell. Only occupied cells take space, however far apart they lie.
class Cells {
 public:
  Cells(const double* positions, int begin, int end, double size) : size_(size) {
    for (int i = begin; i < end; ++i) atoms_.emplace_back(cell_of(positions + 3 * i), i);
    std::sort(atoms_.begin(), atoms_.end());
  }

  // Visits each atom of the 27 cells around a point. Cells adjacent in z are adjacent in atoms_.
  template <class Visit>
  void around(const double* point, Visit visit) const {
    const Cell home = cell_of(point);
    for (int column = 0; column < 9; ++column) {
      const Cell low{home[0] + column / 3 - 1, home[1] + column % 3 - 1, home[2] - 1};
      const Cell high{low[0], low[1], home[2] + 1};
      auto atom = std::lower_bound(atoms_.begin(), atoms_.end(), std::pair(low, 0));
      for (; atom != atoms_.end() && atom->first <= high; ++atom) visit(atom->second);
    }
  }

 private:
  using Cell = std::array<int64_t, 3>;

  Cell cell_of(const double* point) const {
    Cell cell;
    for (int p = 0; p < 3; ++p) {
      cell[p] = int64_t(std::clamp(std::floor(point[p] / size_), -1e18, 1e18));
    }
    return cell;
  }

  double size_;
  std::vector<std::pair<Cell, int>> atoms_;
};

void add_molecule(Neighbours& list, const double* positions, int begin, int end, double cutoff) {
  const bool large = end - begin >= kCellListFrom;
  const Cells cells(positions, begin, large ? end : begin, cutoff);
  for (int i = begin; i < end; ++i) {
    const auto consider = [&](int j) {
      if (j != i && within(positions + 3 * i, positions + 3 * j, cutoff)) list.other.push_back(j);
    };
    if (large) {
      cells.around(positions + 3 * i, consider);
      std::sort(list.other.begin() + list.first.back(), list.other.end());
    } else {
      for (int j = begin; j < end; ++j) consider(j);
    }
    if (int64_t(list.other.size()) > kMaxPairs) {
      throw BadStructure("more than " + std::to_string(kMaxPairs / 2) +
                         " pairs of atoms lie within the cutoff, which is the limit");
    }
    list.first.push_back(int32_t(list.other.size()));
  }
}

[[noreturn]] void refuse(int64_t molecule, int64_t atom, const std::string& cause) {
  throw BadStructure("the atom at index " + std::to_string(atom) + " of structure " +
                     std::to_string(molecule) + " " + cause);
}

}  // namespace

void check(const Batch& batch) {
  for (int64_t b = 0; b < batch.n_molecules; ++b) {
    const int64_t begin = batch.offsets[b], size = batch.offsets[b + 1] - begin;
    if (size < 1 || size > kMaxAtoms) {
      throw BadStructure("structure " + std::to_string(b) + " has " + std::to_string(size) +
                         " atoms; the limits are 1 and " + std::to_string(kMaxAtoms));
    }
    for (int64_t i = 0; i < size; ++i) {
      const int number = batch.numbers[begin + i];
      const double* x = batch.positions + 3 * (begin + i);
      if (species_of(number) < 0) {
        refuse(b, i, "has atomic number " + std::to_string(number) + ", not that of H, C, N or O");
      }
      if (!std::isfinite(x[0] + x[1] + x[2])) refuse(b, i, "has a position that is not finite");
    }
  }
}

void Neighbours::build(const Batch& batch, double cutoff) {
  const int64_t origin = batch.offsets[0];
  species.resize(batch.n_atoms());
  for (size_t i = 0; i < species.size(); ++i) species[i] = species_of(batch.numbers[origin + i]);
  first.assign(1, 0);
  other.clear();
  for (int64_t b = 0; b < batch.n_molecules; ++b) {
    add_molecule(*this, batch.positions + 3 * origin, int(batch.offsets[b] - origin),
                 int(batch.offsets[b + 1] - origin), cutoff);
  }
  // Pairs come in order of i, which is also the order in which each j lists its neighbours.
  std::vector<int32_t> next(first);
  reverse.resize(other.size());
  for (size_t pair = 0; pair < other.size(); ++pair) reverse[pair] = next[other[pair]]++;
}

}  // namespace ccreact

// The elements, and the switched Ziegler-Biersack-Littmark repulsion between them.
// A "species" is an index into H, C, N, O.
#pragma once

#include "maths/number.h"

namespace ccreact {

constexpr int kSpecies = 4;

struct Element {
  double charge, screening;  // Z and Z^0.23
  double repulsion_radius, covalent_radius;
};

CCR_INLINE Element element(int species) {
  if (species == 0) return {1, 1, 0.45, 0.31};
  if (species == 1) return {6, 1.5099924909330567, 0.75, 0.76};
  if (species == 2) return {7, 1.5644891270067234, 0.72, 0.71};
  return {8, 1.6132835184442527, 0.70, 0.66};
}

// The repulsion is zero from this distance on.
CCR_INLINE double repulsion_range(int a, int b) {
  return element(a).repulsion_radius + element(b).repulsion_radius;
}

// A distance in units of the pair's covalent bond length. H-H counts as 1.03 Å, so that it is
// flagged from 0.62 Å down, where the network stops seeing it.
CCR_INLINE double relative_distance(double r, int a, int b) {
  return r / (a + b == 0 ? 1.03 : element(a).covalent_radius + element(b).covalent_radius);
}

// V(r) in eV and dV/dr, for r below repulsion_range(a, b).
template <class T>
CCR_INLINE Sloped<T> repulsion(const T& r, int a, int b) {
  using S = ScalarOf<T>;
  const double amplitudes[4] = {0.18175, 0.50986, 0.28022, 0.02817};
  const double rates[4] = {3.19980, 0.94229, 0.40290, 0.20162};
  const double inverse_length = (element(a).screening + element(b).screening) / 0.46850;
  T screen{}, screen_slope{};
  CCR_UNROLL
  for (int n = 0; n < 4; ++n) {
    const S rate = S(-rates[n] * inverse_length);
    const T term = S(amplitudes[n]) * Elementary<T>::exp(rate * r);
    screen += term, screen_slope += rate * term;
  }
  const S curvature = S(1 / (repulsion_range(a, b) * repulsion_range(a, b)));
  const T inverse_r = S(1) / r, gap = S(1) - curvature * r * r;
  const T coulomb = S(14.399645 * element(a).charge * element(b).charge) * inverse_r;
  // The steep core takes over below 0.6 Å, where the network no longer sees a neighbour.
  const T ratio = S(0.6) * inverse_r, cube = ratio * ratio * ratio, sixth = cube * cube;
  const T core = S(a + b == 0 ? 0 : 12) * sixth * sixth;
  const T wall = coulomb * screen + core;
  const T wall_slope = coulomb * screen_slope - (coulomb * screen + S(12) * core) * inverse_r;
  return {wall * gap * gap * gap, gap * gap * (wall_slope * gap - (6 * curvature) * r * wall)};
}

}  // namespace ccreact

// The first and last kernels, which all members share. A warp takes an atom, and a lane a pair.
#include "cuda/kernels.h"
#include "cuda/warp.cuh"
#include "maths/angular.h"
#include "maths/radial.h"
#include "maths/repulsion.h"

namespace ccreact::cuda {
namespace {

constexpr int kAtomsPerBlock = 4;

struct Separation {
  double vector[3], square;

  __device__ Separation(const Site& from, const Site& to) {
    for (int p = 0; p < 3; ++p) vector[p] = to.position[p] - from.position[p];
    square = contract<3>(vector, vector);
  }
};

__device__ void describe_pair(const Frame& frame, int slot, const Separation& separation) {
  const Config& config = frame.layout.config;
  const double distance = sqrt(separation.square), inverse = 1 / distance;
  Bearing bearing;
  for (int p = 0; p < 3; ++p) bearing.direction[p] = float(separation.vector[p] * inverse);
  bearing.inverse_distance = float(inverse);
  frame.bearings[slot] = bearing;

  const Sloped<double> exact = envelope(distance, config.cutoff);
  const Sloped<float> fade{float(exact.value), float(exact.slope)};
  const float inverse_width = float(1 / config.sensitivity_width);
  for (int b = 0; b < frame.layout.n_bands; ++b) {
    Band band;
    CCR_UNROLL
    for (int n = 0; n < kBand; ++n) {
      const float offset = float(inverse - config.centre(b * kBand + n));
      const Sloped<float> s = sensitivity(offset, bearing.inverse_distance, fade, inverse_width);
      band.value[n] = s.value, band.slope[n] = s.slope;
    }
    frame.bands[size_t(b) * frame.n_slots + slot] = band;
  }
}

__global__ void find_pairs(const __grid_constant__ Frame frame) {
  const int atom = blockIdx.x * kAtomsPerBlock + threadIdx.y, lane = threadIdx.x;
  if (atom >= frame.n_atoms) return;
  const Site site = frame.sites[atom];
  const int end = frame.sites[atom + 1].first;
  const double reach = frame.layout.config.cutoff * frame.layout.config.cutoff;
  int n_pairs = 0;
  for (int first = site.first; first < end; first += kWarp) {
    const int other = first + lane < end ? frame.candidates[first + lane] : atom;
    const Site there = frame.sites[other];
    const Separation separation(site, there);
    const bool near = other != atom && separation.square < reach;
    const unsigned votes = __ballot_sync(kAllLanes, near);
    if (near) {
      const int slot = site.first + n_pairs + __popc(votes & ((1u << lane) - 1));
      frame.links[slot] = {other, there.species};
      describe_pair(frame, slot, separation);
    }
    n_pairs += __popc(votes);
  }
  if (lane == 0) frame.n_pairs[atom] = n_pairs;
}

// The slot in which `owner` lists `atom`. It exists, since both saw the same distance.
__device__ int find_slot(const Frame& frame, int owner, int atom) {
  int low = frame.sites[owner].first, high = low + frame.n_pairs[owner] - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (frame.links[middle].atom < atom) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// A lane's part of an atom's three force components, followed by its energy.
struct Share {
  double at[4];
};

// Adds the lane's pairs to the repulsion, notes their reverse slots, and returns the clearance.
__device__ double survey_pairs(const Frame& frame, int atom, Share& repulsive) {
  const Site site = frame.sites[atom];
  const int end = site.first + frame.n_pairs[atom];
  double clearance = HUGE_VAL;
  for (int slot = site.first + threadIdx.x; slot < end; slot += kWarp) {
    const Link link = frame.links[slot];
    frame.reverse[slot] = find_slot(frame, link.atom, atom);
    const Separation separation(site, frame.sites[link.atom]);
    const double distance = sqrt(separation.square);
    clearance = fmin(clearance, relative_distance(distance, site.species, link.species));
    if (distance >= repulsion_range(site.species, link.species)) continue;
    const Sloped<double> wall = repulsion(distance, site.species, link.species);
    for (int p = 0; p < 3; ++p) repulsive.at[p] += wall.slope / distance * separation.vector[p];
    repulsive.at[3] += wall.value / 2;
  }
  for (int d = kWarp / 2; d > 0; d /= 2) {
    clearance = fmin(clearance, __shfl_xor_sync(kAllLanes, clearance, d));
  }
  return clearance;
}

__device__ Share network_share(const Frame& frame, int atom, int member) {
  const Layout& layout = frame.layout;
  const int first = frame.sites[atom].first, end = first + frame.n_pairs[atom];
  Share share{};
  for (int slab = 0; slab < layout.n_slabs; ++slab) {
    const float* pulls = frame.pulls_of(member, slab);
    for (int slot = first + threadIdx.x; slot < end; slot += kWarp) {
      const Packet<4> own = load<4>(pulls + 4 * slot);
      const Packet<4> others = load<4>(pulls + 4 * frame.reverse[slot]);
      for (int p = 0; p < 3; ++p) share.at[p] += double(own.at[p]) - double(others.at[p]);
    }
    const int column = slab * kSlab + 2 * threadIdx.x;
    for (int block = 0; block < layout.config.n_interactions; ++block) {
      const Stage& stage = layout.stages[block];
      const Packet<2> z = load<2>(frame.record(member, atom) + stage.features + column);
      const Packet<2> readout = load<2>(frame.parameters_of(member) + stage.readout + column);
      for (int n = 0; n < 2; ++n) share.at[3] += double(z.at[n]) * double(readout.at[n]);
    }
  }
  return share;
}

__global__ void sum_verdicts(const __grid_constant__ Frame frame) {
  const int atom = blockIdx.x * kAtomsPerBlock + threadIdx.y, n_members = frame.layout.n_members;
  if (atom >= frame.n_atoms) return;
  const int component = threadIdx.x / (kWarp / 4);
  const bool writes = threadIdx.x % (kWarp / 4) == 0;
  Share repulsive{};
  const double clearance = survey_pairs(frame, atom, repulsive);
  const double repelled = scattered_sums<4>(repulsive.at);

  double mean = 0, squares = 0;  // Welford's running mean and sum of squared deviations
  for (int member = 0; member < n_members; ++member) {
    const Share share = network_share(frame, atom, member);
    const double value = scattered_sums<4>(share.at), change = value - mean;
    mean += change / (member + 1);
    squares += change * (value - mean);
    if (writes && component == 3)
      frame.energies[size_t(atom) * n_members + member] = value + repelled;
  }
  Verdict& verdict = frame.verdicts[atom];
  if (writes && component == 3) verdict.clearance = clearance;
  if (writes && component < 3) {
    verdict.force[component] = mean + repelled;
    verdict.spread[component] = sqrt(squares / n_members);
  }
}

void launch_over_atoms(void (*kernel)(Frame), const Frame& frame, cudaStream_t stream) {
  const dim3 grid(divide_up(frame.n_atoms, kAtomsPerBlock)), block(kWarp, kAtomsPerBlock);
  launch(kernel, grid, block, stream, frame);
}

}  // namespace

void enqueue_pairs(const Frame& frame, cudaStream_t stream) {
  launch_over_atoms(find_pairs, frame, stream);
}

void enqueue_verdicts(const Frame& frame, cudaStream_t stream) {
  launch_over_atoms(sum_verdicts, frame, stream);
}

}  // namespace ccreact::cuda

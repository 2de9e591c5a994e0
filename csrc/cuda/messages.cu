// Message passing. Both directions gather: forwards an atom reads its neighbours' projections z W,
// and backwards their gradients of T. No two warps therefore write to the same place.
#include "cuda/invariants.cuh"
#include "cuda/kernels.h"
#include "cuda/place.cuh"

namespace ccreact::cuda {
namespace {

constexpr int kGatherWarps = 8, kGatherBlocks = 2;
constexpr int kTensorWarps = 4, kTensorBlocks = 3;
constexpr int kReturnWarps = 4, kReturnBlocks = 3;

// The lane's view of one band of z W: a table by species in the first block, the records later.
struct Projections {
  const float* origin;
  int stride;
  bool tabulated;

  __device__ Projections(const Frame& frame, const Place& at, int block, int band)
      : tabulated(block == 0) {
    const Layout& layout = frame.layout;
    const Stage& stage = layout.stages[block];
    origin = tabulated ? frame.parameters_of(at.member) + stage.table
                       : frame.record(at.member, 0) + stage.projection;
    origin += at.offset(layout.n_bands * kBand) + band * kBand * kSlab;
    stride = tabulated ? layout.n_slabs * layout.n_bands * kBand * kSlab : layout.record_size;
  }
  __device__ const float* of(Link link) const {
    return origin + size_t(tabulated ? link.species : link.atom) * stride;
  }
};

__global__ void __launch_bounds__(kGatherWarps* kWarp, kGatherBlocks)
    gather_messages(const __grid_constant__ Frame frame, int block) {
  const Place at;
  if (at.atom >= frame.n_atoms) return;
  const Layout& layout = frame.layout;
  const int first = frame.sites[at.atom].first, end = first + frame.n_pairs[at.atom];
  Tensors t{};
  for (int b = 0; b < layout.n_bands && first < end; ++b) {
    const Projections projections(frame, at, block, b);
    Link link = frame.links[first];
    for (int slot = first; slot < end; ++slot) {
      Rows<kBand> sent;
      sent.read(projections.of(link));
      link = frame.links[min(slot + 1, end - 1)];
      const Band band = frame.bands[size_t(b) * frame.n_slots + slot];
      const Bearing bearing = frame.bearings[slot];
      float y[kComponents];
      angular(bearing.direction, y);
      CCR_UNROLL
      for (int f = 0; f < kPerLane; ++f) {
        const float message = contract<kBand>(band.value, sent.of[f]);
        CCR_UNROLL
        for (int m = 0; m < kComponents; ++m) t.of[f][m] += y[m] * message;
      }
    }
  }
  float* record = frame.record(at.member, at.atom);
  t.write(record + layout.stages[block].tensors + at.offset(kComponents));
  write_invariants(layout, t, record + layout.invariants + at.offset(layout.n_invariants));
}

__global__ void __launch_bounds__(kTensorWarps* kWarp, kTensorBlocks)
    differentiate_invariants(const __grid_constant__ Frame frame, int block) {
  const Place at;
  if (at.atom >= frame.n_atoms) return;
  const Layout& layout = frame.layout;
  float* record = frame.record(at.member, at.atom);
  float* tensors = record + layout.stages[block].tensors + at.offset(kComponents);
  const float* rows = record + layout.invariants + at.offset(layout.n_invariants);
  tensor_gradient(layout, tensors, rows).write(tensors);
}

// Follows one message back from its receiver's gradient `gt`. Adds to the gradient of what was
// sent, and sets the lane's part of the sender's gradient. The bearing is the sender's.
__device__ __forceinline__ void follow_back(const Bearing& bearing, const Band& band,
                                            const Rows<kBand>& sent, const Tensors& gt,
                                            Rows<kBand>& g_sent, float* gradient) {
  const float u[3] = {-bearing.direction[0], -bearing.direction[1], -bearing.direction[2]};
  float y[kComponents], gy[kComponents], gr = 0;
  angular(u, y);
  CCR_UNROLL
  for (int f = 0; f < kPerLane; ++f) {
    const float message = contract<kBand>(band.value, sent.of[f]);
    const float g_message = contract<kComponents>(y, gt.of[f]);
    gr += g_message * contract<kBand>(band.slope, sent.of[f]);
    CCR_UNROLL
    for (int n = 0; n < kBand; ++n) g_sent.of[f][n] += band.value[n] * g_message;
    CCR_UNROLL
    for (int m = 0; m < kComponents; ++m) {
      const float term = message * gt.of[f][m];
      gy[m] = f == 0 ? term : gy[m] + term;
    }
  }
  pair_vjp(u, bearing.inverse_distance, gy, gr, gradient);
}

__global__ void __launch_bounds__(kReturnWarps* kWarp, kReturnBlocks)
    return_messages(const __grid_constant__ Frame frame, int block) {
  const Place at;
  if (at.atom >= frame.n_atoms) return;
  const Layout& layout = frame.layout;
  const Stage& stage = layout.stages[block];
  const int first = frame.sites[at.atom].first, end = first + frame.n_pairs[at.atom];
  const float* tensors = frame.record(at.member, 0) + stage.tensors + at.offset(kComponents);
  float* pulls = frame.pulls_of(at.member, at.slab) + threadIdx.x / (kWarp / 4);
  const bool writes = threadIdx.x % (kWarp / 4) == 0;
  for (int b = 0; b < layout.n_bands; ++b) {
    const bool adds = writes && (b > 0 || block + 1 < layout.config.n_interactions);
    const float* own = Projections(frame, at, block, b).of({at.atom, frame.sites[at.atom].species});
    Rows<kBand> sent, g_sent{};
    sent.read(own);
    int receiver = first < end ? frame.links[first].atom : 0;
    for (int slot = first; slot < end; ++slot) {
      Tensors gt;
      gt.read(tensors + size_t(receiver) * layout.record_size);
      receiver = frame.links[min(slot + 1, end - 1)].atom;
      const float earlier = adds ? pulls[4 * slot] : 0.0f;
      const Band band = frame.bands[size_t(b) * frame.n_slots + slot];
      const Bearing bearing = frame.bearings[slot];
      float gradient[4] = {};
      follow_back(bearing, band, sent, gt, g_sent, gradient);
      const float sum = scattered_sums<4>(gradient);
      if (writes) pulls[4 * slot] = earlier - sum;
    }
    if (block > 0) g_sent.write(const_cast<float*>(own));
  }
}

}  // namespace

void enqueue_messages(const Frame& frame, int block, cudaStream_t stream) {
  launch_over_places<kGatherWarps>(gather_messages, frame, block, stream);
}

void enqueue_messages_backward(const Frame& frame, int block, cudaStream_t stream) {
  launch_over_places<kTensorWarps>(differentiate_invariants, frame, block, stream);
  launch_over_places<kReturnWarps>(return_messages, frame, block, stream);
}

}  // namespace ccreact::cuda

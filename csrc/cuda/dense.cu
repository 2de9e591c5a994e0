// Chains of dense layers. A block takes a tile of one member's atoms through the whole chain, one
// slab of outputs at a time. Every output is one running sum over the inputs, whatever the tiling.
#include <cuda_pipeline_primitives.h>

#include "cuda/kernels.h"
#include "cuda/warp.cuh"
#include "maths/activation.h"

namespace ccreact::cuda {
namespace {

// A thread sums Rows x Columns outputs. Depth inputs at a time pass through a ring of Buffers.
template <int Atoms, int Rows, int Columns, int Depth, int Buffers, int Blocks>
struct Tiling {
  static constexpr int kAtoms = Atoms, kRows = Rows, kDepth = Depth, kBuffers = Buffers;
  static constexpr int kWidth = Columns < 4 ? Columns : 4, kPackets = Columns / kWidth;
  static constexpr int kAcross = kSlab / Columns, kDown = Atoms / Rows;
  static constexpr int kThreads = kAcross * kDown, kBlocks = Blocks;

  struct alignas(16) Buffer {
    float inputs[Atoms][Depth + 4];  // the padding puts neighbouring atoms in different banks
    float weights[Depth][kSlab];
  };

  static __device__ int row(int r) { return threadIdx.x / kAcross + r * kDown; }
  static __device__ int column(int p) { return (threadIdx.x % kAcross + p * kAcross) * kWidth; }
};

using Small = Tiling<4, 1, 1, 64, 2, 1>;
using Medium = Tiling<32, 4, 4, 32, 3, 4>;
using Large = Tiling<128, 8, 8, 16, 3, 3>;
constexpr int kMediumFrom = 12, kLargeFrom = 256;  // atoms times members, per multiprocessor

// The block's atoms.
struct Tile {
  float* records;
  const float* parameters;
  const Site* sites;
  int n_atoms, record_size;

  __device__ float* record(int row) const { return records + row * record_size; }
};

// Streams a step's operands into the ring, ahead of their use.
template <class T>
class Feed {
 public:
  __device__ Feed(const Tile& tile, const Step& step, typename T::Buffer* ring)
      : tile_(tile), step_(step), ring_(ring) {
    CCR_UNROLL
    for (int n = 1; n < T::kBuffers; ++n) fetch();
  }

  // Past the barrier every thread has left the previous buffer, which is then filled again.
  __device__ __forceinline__ const typename T::Buffer& next() {
    __pipeline_wait_prior(T::kBuffers - 2);
    __syncthreads();
    fetch();
    return ring_[filling_];
  }

 private:
  template <int Packets, class Copy>
  static __device__ __forceinline__ void share_out(Copy copy) {
    CCR_UNROLL
    for (int first = 0; first < Packets; first += T::kThreads) {
      if (Packets % T::kThreads == 0 || first + threadIdx.x < Packets) copy(first + threadIdx.x);
    }
  }

  __device__ __forceinline__ void fetch() {
    if (fetched_ < step_.n_inputs * step_.n_outputs) {
      typename T::Buffer& buffer = ring_[filling_];
      share_out<T::kAtoms * T::kDepth / 4>([&](unsigned packet) {
        const int row = packet / (T::kDepth / 4), k = packet % (T::kDepth / 4) * 4;
        const float* source = tile_.record(row) + step_.input + depth_ + k;
        if (row < tile_.n_atoms) __pipeline_memcpy_async(&buffer.inputs[row][k], source, 16);
      });
      share_out<T::kDepth * kSlab / 4>([&](unsigned packet) {
        const float* source = tile_.parameters + step_.matrix + fetched_ + 4 * packet;
        __pipeline_memcpy_async(&buffer.weights[0][0] + 4 * packet, source, 16);
      });
      fetched_ += T::kDepth * kSlab;
      depth_ = depth_ + T::kDepth == step_.n_inputs ? 0 : depth_ + T::kDepth;
    }
    __pipeline_commit();
    filling_ = filling_ + 1 == T::kBuffers ? 0 : filling_ + 1;
  }

  const Tile& tile_;
  const Step& step_;
  typename T::Buffer* ring_;
  int fetched_ = 0, depth_ = 0, filling_ = 0;
};

// A thread's outputs in one slab. Rows past the last atom hold rubbish, which is never stored.
template <class T>
class Sums {
 public:
  __device__ __forceinline__ Sums(const Tile& tile, const Step& step, int first_column)
      : tile_(tile), step_(step), first_column_(first_column) {
    if (step.addend != kAbsent) {
      each([&](Values& sum, int row, int column) {
        sum = load<kWidth>(tile.record(row) + step.addend + column);
      });
    }
    if (step.bias == kAbsent) return;
    each([&](Values& sum, int row, int column) {
      const int offset = step.bias + tile.sites[row].species * step.n_outputs + column;
      const Values bias = load<kWidth>(tile.parameters + offset);
      for (int n = 0; n < kWidth; ++n) sum.at[n] += bias.at[n];
    });
  }

  __device__ __forceinline__ void add(const typename T::Buffer& buffer) {
    CCR_UNROLL
    for (int first = 0; first < T::kDepth; first += 4) {
      Packet<4> inputs[T::kRows];
      CCR_UNROLL
      for (int r = 0; r < T::kRows; ++r) inputs[r] = load<4>(&buffer.inputs[T::row(r)][first]);
      CCR_UNROLL
      for (int k = 0; k < 4; ++k) {
        CCR_UNROLL
        for (int p = 0; p < T::kPackets; ++p) {
          const Values weights = load<kWidth>(&buffer.weights[first + k][T::column(p)]);
          CCR_UNROLL
          for (int r = 0; r < T::kRows; ++r) {
            for (int n = 0; n < kWidth; ++n) sums_[r][p].at[n] += inputs[r].at[k] * weights.at[n];
          }
        }
      }
    }
  }

  __device__ __forceinline__ void finish() {
    if (step_.finish == Step::kSoftplusSavingGate) {
      each([&](Values& sum, int row, int column) {
        Values gate;
        CCR_UNROLL
        for (int n = 0; n < kWidth; ++n) {
          const Sloped<float> active = softplus(sum.at[n]);
          sum.at[n] = active.value, gate.at[n] = active.slope;
        }
        store(tile_.record(row) + step_.gate + column, gate);
      });
    } else if (step_.finish == Step::kMultiplyByGate) {
      each([&](Values& sum, int row, int column) {
        const Values gate = load<kWidth>(tile_.record(row) + step_.gate + column);
        for (int n = 0; n < kWidth; ++n) sum.at[n] *= gate.at[n];
      });
    }
    each([&](Values& sum, int row, int column) {
      store(tile_.record(row) + step_.output + column, sum);
    });
  }

 private:
  static constexpr int kWidth = T::kWidth;
  using Values = Packet<kWidth>;

  template <class Visit>
  __device__ __forceinline__ void each(Visit visit) {
    CCR_UNROLL
    for (int r = 0; r < T::kRows; ++r) {
      CCR_UNROLL
      for (int p = 0; p < T::kPackets; ++p) {
        if (T::row(r) < tile_.n_atoms) visit(sums_[r][p], T::row(r), first_column_ + T::column(p));
      }
    }
  }

  const Tile& tile_;
  const Step& step_;
  int first_column_;
  Values sums_[T::kRows][T::kPackets] = {};
};

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocks)
    run_chain(const __grid_constant__ Frame frame, Chain chain) {
  __shared__ typename T::Buffer ring[T::kBuffers];
  const int member = blockIdx.y, first = blockIdx.x * T::kAtoms;
  const Tile tile{frame.record(member, first), frame.parameters_of(member), frame.sites + first,
                  frame.n_atoms - first, frame.layout.record_size};
  for (int index = chain.begin; index < chain.end; ++index) {
    const Step step = frame.steps[index];
    Feed<T> feed(tile, step, ring);
    for (int column = 0; column < step.n_outputs; column += kSlab) {
      Sums<T> sums(tile, step, column);
      for (int k = 0; k < step.n_inputs; k += T::kDepth) sums.add(feed.next());
      sums.finish();
    }
    __syncthreads();  // the next step reads these outputs, and refills the ring
  }
}

template <class T>
void launch_chain(const Frame& frame, Chain chain, cudaStream_t stream) {
  const dim3 grid(divide_up(frame.n_atoms, T::kAtoms), frame.layout.n_members);
  launch(run_chain<T>, grid, dim3(T::kThreads), stream, frame, chain);
}

}  // namespace

void enqueue_dense(const Frame& frame, Chain chain, int n_multiprocessors, cudaStream_t stream) {
  if (chain.begin == chain.end) return;
  const int64_t load = int64_t(frame.n_atoms) * frame.layout.n_members / n_multiprocessors;
  if (load >= kLargeFrom) return launch_chain<Large>(frame, chain, stream);
  if (load >= kMediumFrom) return launch_chain<Medium>(frame, chain, stream);
  launch_chain<Small>(frame, chain, stream);
}

}  // namespace ccreact::cuda

// The threads of a block, as fibers. Each warp runs as far ahead as its barriers allow, and every
// other block runs its warps and lanes in reverse, so that a missing barrier changes the result.
#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <vector>

dim3 threadIdx, blockIdx, blockDim;

// A caller must not assume that such a function leaves any scratch register alone.
#define SWITCHES_STACKS __attribute__((noinline, noipa))

namespace emulation {
namespace {

constexpr int kLanes = 32, kMaxThreads = 1024;
constexpr size_t kStackBytes = (128 << 10) + 1088;  // the odd part spreads stacks over the cache

enum class Stop { kExchange, kBarrier, kEnd };

// swapcontext would make a system call at each switch; these builtins only move the registers.
struct Context {
  void* registers[5];
};

struct Fiber {
  Context context;
  std::unique_ptr<char[]> stack;
  dim3 index;
  Stop stop;
  unsigned n_exchanges;
  std::deque<Copy> copies;        // under way
  std::deque<size_t> group_ends;  // of the committed groups, counted in copies ever started
  size_t n_arrived = 0;
};

Fiber fibers[kMaxThreads];
Fiber* running;
Context scheduler;
const Work* current_kernel;
uint64_t offers[2][kLanes];  // a lane may make its next offer before another has read this one

[[noreturn]] void fail(const char* cause) {
  std::fprintf(stderr, "CUDA emulation: %s\n", cause);
  std::abort();
}

SWITCHES_STACKS void jump(Context& to) { __builtin_longjmp(to.registers, 1); }

SWITCHES_STACKS void hand_over(Context& from, Context& to) {
  if (__builtin_setjmp(from.registers) == 0) jump(to);
}

void pause(Stop stop) {
  running->stop = stop;
  hand_over(running->context, scheduler);
}

// A fiber outlives its kernels, so its stack always unwinds in the ordinary way.
void serve() {
  for (;;) {
    pause(Stop::kEnd);
    (*current_kernel)();
    if (!running->copies.empty()) fail("a thread ended with a copy under way");
  }
}

SWITCHES_STACKS void create(Fiber& fiber) {
  fiber.stack.reset(new char[kStackBytes]);
  ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = fiber.stack.get(), start.uc_stack.ss_size = kStackBytes;
  start.uc_link = nullptr;
  makecontext(&start, serve, 0);
  running = &fiber;
  if (__builtin_setjmp(scheduler.registers) == 0) setcontext(&start);
}

// Runs a warp up to its next barrier, or to its end.
Stop run_warp(Fiber* lanes, bool reversed) {
  do {
    for (int n = 0; n < kLanes; ++n) {
      running = lanes + (reversed ? kLanes - 1 - n : n);
      threadIdx = running->index;
      hand_over(scheduler, running->context);
    }
    for (int n = 1; n < kLanes; ++n) {
      if (lanes[n].stop != lanes[0].stop) fail("a warp diverged at a shuffle or a barrier");
    }
  } while (lanes[0].stop == Stop::kExchange);
  return lanes[0].stop;
}

void run_block(int n_warps, bool reversed) {
  for (int waiting = n_warps; waiting > 0;) {
    waiting = 0;
    for (int n = 0; n < n_warps; ++n) {
      Fiber* lanes = fibers + kLanes * (reversed ? n_warps - 1 - n : n);
      waiting += run_warp(lanes, reversed) == Stop::kBarrier;
    }
    if (waiting % n_warps != 0) fail("only some warps of a block reached a barrier");
  }
}

}  // namespace

void run_grid(dim3 grid, dim3 block, const Work& kernel) {
  const unsigned n_threads = block.x * block.y * block.z;
  if (n_threads % kLanes != 0) fail("a block holds part of a warp");
  for (unsigned n = 0; n < n_threads; ++n) {
    if (!fibers[n].stack) create(fibers[n]);
    fibers[n].index = dim3(n % block.x, n / block.x % block.y, n / block.x / block.y);
    fibers[n].n_exchanges = 0;
  }
  current_kernel = &kernel, blockDim = block;
  for (unsigned n = 0; n < grid.x * grid.y * grid.z; ++n) {
    blockIdx = dim3(n % grid.x, n / grid.x % grid.y, n / grid.x / grid.y);
    run_block(n_threads / kLanes, n % 2);
  }
}

int lane() { return (running - fibers) % kLanes; }

const uint64_t* exchange(uint64_t value) {
  uint64_t* round = offers[running->n_exchanges++ % 2];
  round[lane()] = value;
  pause(Stop::kExchange);
  return round;
}

void start_copy(const Copy& copy) { running->copies.push_back(copy); }

}  // namespace emulation

using emulation::running;

void __syncthreads() { emulation::pause(emulation::Stop::kBarrier); }

void __pipeline_commit() {
  running->group_ends.push_back(running->n_arrived + running->copies.size());
}

void __pipeline_wait_prior(size_t unfinished_groups) {
  for (; running->group_ends.size() > unfinished_groups; running->group_ends.pop_front()) {
    for (; running->n_arrived < running->group_ends.front(); ++running->n_arrived) {
      const emulation::Copy& copy = running->copies.front();
      std::memcpy(copy.target, copy.bytes, copy.size);
      running->copies.pop_front();
    }
  }
}

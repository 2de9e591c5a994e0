// Prints one core's peak float32 GFLOP/s, from chains of multiply-adds that never leave the
// registers. benchmarks/prediction.py compiles it for the machine at hand; it is not installed.
#include <algorithm>
#include <cstdio>
#include <ctime>

#define CCR_INSTRUCTION_SET native
#include "cpu/kernels/lanes.h"

using namespace ccreact::cpu::native;

constexpr int kChains = 3 * kRegisters / 4, kSteps = 2'000'000;
volatile float opaque = 0.5f;

double seconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

double measure() {
  const double start = seconds();
  const Lanes<float> half = broadcast(float(opaque));
  Lanes<float> chains[kChains];
  for (Lanes<float>& chain : chains) chain = broadcast(float(opaque));
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 24
    for (Lanes<float>& chain : chains) chain = multiply_add<float>(chain, half, half);
  }
  for (const Lanes<float>& chain : chains) opaque = 0.5f * sum_lanes<float>(chain) / kLanes<float>;
  return 2e-9 * kSteps * kChains * kLanes<float> / (seconds() - start);
}

int main() {
  double best = 0;
  for (int run = 0; run < 50; ++run) best = std::max(best, measure());
  std::printf("%.1f\n", best);
}

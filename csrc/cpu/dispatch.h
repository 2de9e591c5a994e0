// The choice of instruction set at run time.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cpu/pass.h"

namespace ccreact::cpu {

namespace baseline {
extern const InstructionSet kInstructionSet;
}
namespace avx2 {
extern const InstructionSet kInstructionSet;
}
namespace avx512 {
extern const InstructionSet kInstructionSet;
}

// Those that were built and that this processor runs, fastest first.
inline std::vector<std::pair<std::string, const InstructionSet*>> instruction_sets() {
  std::vector<std::pair<std::string, const InstructionSet*>> sets;
#ifdef CCR_X86_KERNELS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f")) sets.emplace_back("avx512", &avx512::kInstructionSet);
    sets.emplace_back("avx2", &avx2::kInstructionSet);
  }
#endif
  sets.emplace_back("baseline", &baseline::kInstructionSet);
  return sets;
}

}  // namespace ccreact::cpu

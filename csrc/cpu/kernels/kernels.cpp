// Compiled once per instruction set, with CCR_INSTRUCTION_SET as its namespace. To keep wider
// instructions out of the rest of the module, all that it uses from other namespaces is inlined.
#include "cpu/kernels/block.h"
#include "cpu/kernels/geometry.h"
#include "cpu/kernels/weight_gradient.h"

namespace ccreact::cpu::CCR_INSTRUCTION_SET {

template <class Real>
constexpr Kernels<Real> kKernels{form_geometry,      send,          receive,
                                 receive_backward,   send_backward, add_position_gradient,
                                 add_weight_gradient};

extern const InstructionSet kInstructionSet{kKernels<float>, kKernels<double>};

}  // namespace ccreact::cpu::CCR_INSTRUCTION_SET

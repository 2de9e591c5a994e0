// An ensemble's tensors, rearranged for the kernels, with the dense steps that use them.
#pragma once

#include <vector>

#include "cuda/frame.h"

namespace ccreact::cuda {

struct Plan {
  Layout layout;
  std::vector<Step> steps;        // the same for every member
  std::vector<float> parameters;  // (members, layout.parameters_size)
};

Plan make_plan(const Config& config, const EnsembleView<float>& members);

}  // namespace ccreact::cuda

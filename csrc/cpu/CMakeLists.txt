add_compile_options(-Wall -Wextra -fno-math-errno)

pybind11_add_module(_cpu bindings.cpp ensemble.cpp job.cpp workspace.cpp ../common/neighbours.cpp)
set_source_files_properties(bindings.cpp PROPERTIES COMPILE_OPTIONS -O1)  # halves its build time
target_link_libraries(_cpu PRIVATE Threads::Threads)

# The one kernel source, once per instruction set. dispatch.h chooses among them at run time.
function(add_kernels name)
  add_library(kernels_${name} OBJECT kernels/kernels.cpp)
  target_compile_definitions(kernels_${name} PRIVATE CCR_INSTRUCTION_SET=${name})
  target_compile_options(kernels_${name} PRIVATE -O2 -ffp-contract=fast ${ARGN})
  target_link_libraries(_cpu PRIVATE kernels_${name})
endfunction()

add_kernels(baseline)

# Ask the compiler, not the host: the build may be for another architecture.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" targets_x86_64)
if(targets_x86_64)
  add_kernels(avx2 -mavx2 -mfma)
  add_kernels(avx512 -mavx512f -mfma)
  target_compile_definitions(_cpu PRIVATE CCR_X86_KERNELS)
endif()

install(TARGETS _cpu LIBRARY DESTINATION pyccreact)

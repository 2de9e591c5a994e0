# The prediction engine's sources, which the tests' emulation also builds.
set(CCREACT_CUDA_KERNELS dense.cu messages.cu pairs.cu)
set(CCREACT_CUDA_HOST engine.cpp group.cpp plan.cpp workspace.cpp ../common/neighbours.cpp)
list(TRANSFORM CCREACT_CUDA_KERNELS PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(TRANSFORM CCREACT_CUDA_HOST PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

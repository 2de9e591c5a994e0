# pyccreact._cuda. It needs only the NVIDIA driver at run time, because cudart is linked statically.
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  set(cause "The CUDA kernels need nvcc 12 or later, not ${CMAKE_CUDA_COMPILER_VERSION}")
  if(NOT PYCCREACT_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "${cause}")
  endif()
  message(WARNING "${cause}; building without them")
  return()
endif()

if("$ENV{CUDAARCHS}" STREQUAL "")
  # 8.6 and 8.9 run the code for 8.0; cards after 9.0 compile the PTX when they first load it.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

include(sources.cmake)
pybind11_add_module(_cuda bindings.cpp ${CCREACT_CUDA_KERNELS} ${CCREACT_CUDA_HOST})
target_include_directories(_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
install(TARGETS _cuda LIBRARY DESTINATION pyccreact)

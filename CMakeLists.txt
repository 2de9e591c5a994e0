cmake_minimum_required(VERSION 3.20)
project(pyccreact LANGUAGES CXX)

set(PYCCREACT_CUDA AUTO CACHE STRING "Build the CUDA module: ON, OFF, or AUTO (if nvcc is found)")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# The kernels are vectorised and unrolled by hand, so link-time optimisation only costs time.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

include_directories(csrc)
add_subdirectory(csrc/cpu)

if(PYCCREACT_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  set(build_cuda "${CMAKE_CUDA_COMPILER}")
else()
  set(build_cuda "${PYCCREACT_CUDA}")
endif()
if(build_cuda)
  add_subdirectory(csrc/cuda)
endif()

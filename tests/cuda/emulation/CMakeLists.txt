# csrc/cuda as plain C++ over the emulation: plain/_cuda.so, and sanitized/_cuda.so.
cmake_minimum_required(VERSION 3.20)
project(cuda_emulation LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(csrc ${PROJECT_SOURCE_DIR}/../../../csrc)
include(${csrc}/cuda/sources.cmake)
include_directories(${PROJECT_SOURCE_DIR} ${csrc})
add_compile_options(-Wall -Werror -fno-strict-aliasing)
set_source_files_properties(${CCREACT_CUDA_KERNELS} PROPERTIES LANGUAGE CXX)

# The fibers switch stacks behind the sanitizer's back, so their own file is never instrumented.
add_library(fibers OBJECT threads.cpp)
target_compile_options(fibers PRIVATE -O2 -Wno-attributes)
add_library(bindings OBJECT ${csrc}/cuda/bindings.cpp)
target_link_libraries(bindings PRIVATE pybind11::module)

function(add_emulation name)
  add_library(${name} MODULE card.cpp ${CCREACT_CUDA_KERNELS} ${CCREACT_CUDA_HOST})
  target_link_libraries(${name} PRIVATE fibers bindings pybind11::module)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME _cuda LIBRARY_OUTPUT_DIRECTORY ${name})
endfunction()

add_emulation(plain -O2)
add_emulation(sanitized -O1 -g1 -fsanitize=address,alignment -fno-sanitize-recover=all)

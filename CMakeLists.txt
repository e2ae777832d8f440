cmake_minimum_required(VERSION 3.24)
project(pyclust LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "pyclust needs GCC or Clang: its SIMD kernels use their vector extensions.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
# The suffix finds the headers in the cmeel-eigen wheel. A system Eigen serves as well.
find_package(Eigen3 3.4 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(OpenMP COMPONENTS CXX)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_include_directories(_core PRIVATE cpp)
target_link_libraries(_core PRIVATE Eigen3::Eigen)
# Threads come from Workers alone, and matrices start on a cache line for the widest loads.
target_compile_definitions(_core PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_MAX_ALIGN_BYTES=64)
# Fused multiply-adds would make the bits depend on the instruction set. The ABI note concerns
# vectors passed between functions, and ours are all inlined.
target_compile_options(_core PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wno-psabi)

if(OpenMP_CXX_FOUND)
  target_link_libraries(_core PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found, so pyclust will use one thread.")
  target_compile_options(_core PRIVATE -Wno-unknown-pragmas)
endif()

install(TARGETS _core LIBRARY DESTINATION pyclust)

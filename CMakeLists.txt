cmake_minimum_required(VERSION 3.22)
project(vernier VERSION 0.1.0 LANGUAGES C)

option(VERNIER_WERROR "Treat compiler warnings as errors" OFF)
option(VERNIER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(VERNIER_CUDA "Build the CUDA backend if the CUDA toolkit is found" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

if(VERNIER_CUDA)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(VERNIER_CUDA AND TARGET CUDA::nvrtc AND TARGET CUDA::cufft AND TARGET CUDA::cublas)
  set(with_cuda ON)
else()
  set(with_cuda OFF)
endif()
message(STATUS "CUDA backend: ${with_cuda}")

# The build folder is laid out as an installation is, and the command finds its modules from its
# own place in either.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(core)
add_subdirectory(bindings/lua)
if(with_cuda)
  add_subdirectory(gpu)
endif()

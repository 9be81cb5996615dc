cmake_minimum_required(VERSION 3.22)
if("${CMAKE_SOURCE_DIR} ${CMAKE_BINARY_DIR}" MATCHES "[\"[;]")
  message(FATAL_ERROR "CMake cannot build where a path has \", [ or ; in it. Use another folder, "
                      "and install or move the result afterwards.")
endif()
project(vernier VERSION 0.1.0 DESCRIPTION "A test bench for numerical code in C and CUDA" LANGUAGES C)

option(VERNIER_WERROR "Treat compiler warnings as errors" OFF)
option(VERNIER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(VERNIER_CUDA "Build the CUDA backend if the CUDA toolkit is found" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

if(VERNIER_CUDA)
  find_package(CUDAToolkit 12.8 QUIET)
endif()
if(VERNIER_CUDA AND TARGET CUDA::nvrtc AND TARGET CUDA::cufft AND TARGET CUDA::cublas
   AND TARGET CUDA::cusolver)
  set(with_cuda ON)
else()
  set(with_cuda OFF)
endif()
message(STATUS "CUDA backend: ${with_cuda}")

# The build folder is laid out as an installation is, and the command finds its modules from its
# own place in either.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(lua_modules lib/lua/5.4/vernier)

# An installation can be moved: its parts find each other by relative paths. The folders of the
# OpenMP OpenBLAS and of the CUDA toolkit stay on the run path. The build has the same run paths:
# otherwise CMake pads them with empty entries, which the loader takes for the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME vernier)

add_subdirectory(core)
add_subdirectory(bindings/lua)
add_subdirectory(testbench)
if(with_cuda)
  add_subdirectory(gpu)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)
if(VERNIER_ROCK)
  include(cmake/Rock.cmake)
endif()

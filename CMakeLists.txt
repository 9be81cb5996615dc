cmake_minimum_required(VERSION 3.22)
project(vernier VERSION 0.1.0 LANGUAGES C)

option(VERNIER_WERROR "Treat compiler warnings as errors" OFF)
option(VERNIER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

# The build folder is laid out as an installation is, and the command finds its modules from its
# own place in either.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(core)
add_subdirectory(bindings/lua)

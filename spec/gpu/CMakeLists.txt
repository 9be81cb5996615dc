# The test-only launcher: a project of its own, which no user's build includes. It makes one library
# that stands in for the driver, the runtime, NVRTC, cuFFT, cuBLAS and cuSOLVER, and runs the
# backend's kernels on the simulator. scripts/gpu-test puts it first on the library path, so the
# plugin under test is the very one that users get.
cmake_minimum_required(VERSION 3.22)
project(vernier_launcher LANGUAGES C CXX)

set(VERNIER_BUILD "" CACHE PATH "The build of vernier whose simulator is used")
find_package(CUDAToolkit 12.8 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(LUA REQUIRED lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
load_cache(${VERNIER_BUILD} READ_WITH_PREFIX "" OPENBLAS_LIBRARY)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)

include(../../cmake/Catalogue.cmake)
add_executable(list_kernels launcher/catalogue.c)
set_target_properties(list_kernels PROPERTIES OUTPUT_NAME catalogue)
target_link_libraries(list_kernels PRIVATE catalogue)

set(simulator_source ${root}/testbench/kernel/runners/simulator)
set(simulator ${VERNIER_BUILD}/lib/lua/5.4/vernier/simulator/libvernier-simulator.so)

set(shares 12)
foreach(next RANGE 1 ${shares})
  math(EXPR share "${next} - 1")
  # An unchanged list of kernels leaves the source as it is, and so compiles nothing.
  add_custom_command(OUTPUT kernels_${share}.cu
                     COMMAND list_kernels source ${share} ${shares} > kernels_${share}.new
                     COMMAND ${CMAKE_COMMAND} -E copy_if_different kernels_${share}.new kernels_${share}.cu
                     DEPENDS list_kernels)
  add_custom_command(OUTPUT kernels_${share}.o
                     COMMAND ${VERNIER_BUILD}/bin/vernier run ${CMAKE_CURRENT_SOURCE_DIR}/launcher/build.lua
                             ${PROJECT_BINARY_DIR}/kernels_${share}.cu ${PROJECT_BINARY_DIR}/kernels_${share}.o ${root}
                     DEPENDS kernels_${share}.cu launcher/build.lua ${simulator_source}/toolchain.lua
                             ${simulator_source}/translate.lua
                     DEPFILE kernels_${share}.o.d)
  list(APPEND objects kernels_${share}.o)
endforeach()
add_library(kernels MODULE ${objects})
set_target_properties(kernels PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(kernels PRIVATE ${simulator})
target_link_options(kernels PRIVATE LINKER:-z,defs,--wrap=memmove,--wrap=memset)

file(GLOB sources CONFIGURE_DEPENDS launcher/*.c)
list(FILTER sources EXCLUDE REGEX "/catalogue\\.c$")
add_library(launcher SHARED ${sources})
target_include_directories(launcher SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${LUA_INCLUDE_DIRS})
target_include_directories(launcher PRIVATE ${root}/core ${root}/core/include ${simulator_source}/runtime)
target_compile_options(launcher PRIVATE -O1 -g1 -iquote ${simulator_source}/include)
target_compile_definitions(launcher PRIVATE LAUNCHER_KERNELS="$<TARGET_FILE:kernels>")
target_link_libraries(launcher PRIVATE ${simulator} PkgConfig::FFTW ${OPENBLAS_LIBRARY} m
                      ${CMAKE_DL_LIBS})
target_link_options(launcher PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)

# The launcher answers to the names and the symbol versions of this toolkit's libraries.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ../liblauncher.so ${PROJECT_BINARY_DIR}/lib/libcuda.so.1 SYMBOLIC)
foreach(library cudart nvrtc cufft cublas cusolver)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${CUDA_${library}_LIBRARY} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "lib${library}\\.so\\.[0-9]+" soname "${headers}")
  string(REPLACE cudart cuda prefix ${library})
  string(APPEND versions "${soname} { global: ${prefix}*; };\n")
  file(CREATE_LINK ../liblauncher.so ${PROJECT_BINARY_DIR}/lib/${soname} SYMBOLIC)
endforeach()
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")

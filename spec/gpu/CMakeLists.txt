# The test-only launcher: a project of its own, which no user's build includes. It makes one library
# that stands in for the driver, the runtime, NVRTC, cuFFT and cuBLAS. scripts/gpu-test puts it
# first on the library path, so the plugin under test is the very one that users get.
cmake_minimum_required(VERSION 3.22)
project(vernier_launcher LANGUAGES C CXX)

option(VERNIER_SANITIZE "Build the kernels with AddressSanitizer and UBSan" ON)
find_package(CUDAToolkit 13 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(LUA REQUIRED lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -ffp-contract=off)
if(VERNIER_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
endif()

include(../../cmake/Catalogue.cmake)
add_executable(list_kernels launcher/catalogue.c)
set_target_properties(list_kernels PROPERTIES OUTPUT_NAME catalogue)
target_link_libraries(list_kernels PRIVATE catalogue)

set(shares 8)
foreach(next RANGE 1 ${shares})
  math(EXPR share "${next} - 1")
  add_custom_command(OUTPUT kernels_${share}.cpp
                     COMMAND list_kernels source ${share} ${shares} > kernels_${share}.cpp
                     DEPENDS list_kernels)
  list(APPEND kernel_sources kernels_${share}.cpp)
endforeach()
# Unoptimised, because compiling the kernels takes longer than running them. Pointer arithmetic and
# null checks add most to that time, and ASan covers both.
add_library(kernels OBJECT ${kernel_sources})
target_include_directories(kernels PRIVATE ${root}/gpu ${root}/core ${root}/core/include)
target_compile_options(kernels PRIVATE -iquote ${CMAKE_CURRENT_SOURCE_DIR}/launcher ${sanitizers}
                       -fno-sanitize=pointer-overflow,null,vptr,object-size
                       -fno-sanitize-address-use-after-scope
                       --param=asan-instrumentation-with-call-threshold=0
                       -O0 -fno-exceptions -Wno-unknown-pragmas -Wno-unused-function)

add_library(threads OBJECT launcher/threads.c)
target_compile_options(threads PRIVATE -O2 -fcf-protection=none)

add_library(launcher SHARED launcher/runtime.c launcher/compiler.c launcher/libraries.c
            launcher/controls.c)
target_include_directories(launcher SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${LUA_INCLUDE_DIRS})
target_include_directories(launcher PRIVATE ${root}/core)
target_compile_options(launcher PRIVATE ${sanitizers} -O1 -g1)
target_link_libraries(launcher PRIVATE kernels threads PkgConfig::FFTW m ${CMAKE_DL_LIBS})
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/launcher/versions.map)
target_link_options(launcher PRIVATE ${sanitizers} LINKER:--version-script=${versions}
                    LINKER:-z,nodelete)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(name libcuda.so.1 libcudart.so.13 libnvrtc.so.13 libcufft.so.12 libcublas.so.13)
  file(CREATE_LINK ../liblauncher.so ${PROJECT_BINARY_DIR}/lib/${name} SYMBOLIC)
endforeach()

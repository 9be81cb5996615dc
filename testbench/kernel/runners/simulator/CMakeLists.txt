# The CUDA simulator: a runtime that stands in for CUDA's, and the headers that users' files are
# compiled with. Both lie in a folder beside the Lua module. Its fibers are written for x86-64.
if(NOT with_cuda OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  return()
endif()
set(home ${lua_modules}/simulator)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)

# It is never sanitized, since it switches stacks and defines the sanitizers' own hooks.
file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(simulator SHARED ${sources})
set_target_properties(simulator PROPERTIES OUTPUT_NAME vernier-simulator
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${home})
target_include_directories(simulator PUBLIC runtime)
target_compile_options(simulator PUBLIC -iquote ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_include_directories(simulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(simulator PRIVATE -O2 -fno-sanitize=all -fcf-protection=none)
target_link_options(simulator PRIVATE -fno-sanitize=all LINKER:-Bsymbolic-functions)
target_link_libraries(simulator PRIVATE PkgConfig::DW PkgConfig::ELF m ${CMAKE_DL_LIBS})

add_worker(simulator_worker simulator-worker ../worker/host.c ../worker/simulator.c)
set_target_properties(simulator_worker PROPERTIES INSTALL_RPATH $ORIGIN/simulator)
target_link_libraries(simulator_worker PRIVATE simulator)
target_link_options(simulator_worker PRIVATE LINKER:--wrap=vnw_run,--wrap=vnw_invoke)
install(TARGETS simulator_worker DESTINATION ${lua_modules} COMPONENT cuda)

# Headers that only lead to others.
set(headers ${PROJECT_BINARY_DIR}/${home}/headers)
function(write_headers text)
  foreach(NAME ${ARGN})
    file(CONFIGURE OUTPUT ${headers}/${NAME} CONTENT "#pragma once\n${text}\n" @ONLY)
  endforeach()
endfunction()

write_headers("#define VNS_BUILT_FOR ${CUDAToolkit_VERSION_MAJOR}" simulator/version.h)
write_headers("" device_atomic_functions.h device_functions.h device_launch_parameters.h
              math_functions.h sm_20_atomic_functions.h sm_30_intrinsics.h sm_32_intrinsics.h
              sm_60_atomic_functions.h sm_61_intrinsics.h)
write_headers("#include <cooperative_groups.h>" cooperative_groups/memcpy_async.h
              cooperative_groups/reduce.h cooperative_groups/scan.h)
write_headers("#include <cuda_pipeline_primitives.h>" cuda_pipeline.h)
write_headers("#include <cuda/atomic>" cuda/std/atomic)
write_headers("#include <simulator/standard.h>" cuda/cmath cuda/functional)
foreach(name algorithm array bit cassert cfloat climits cmath complex cstddef cstdint cstdlib
        functional limits numeric optional tuple type_traits utility)
  write_headers("#include <${name}>\n#include <simulator/standard.h>" cuda/std/${name})
endforeach()
foreach(name block/block_exchange block/block_load block/block_radix_sort block/block_reduce
        block/block_scan block/block_store device/device_reduce device/device_scan
        thread/thread_operators util_type version warp/warp_reduce warp/warp_scan)
  write_headers("#include <cub/cub.cuh>" cub/${name}.cuh)
endforeach()
set(as_on_host "#include <simulator/hide_device.h>\n#include_next <@NAME@>\n#include <simulator/show_device.h>")
write_headers("${as_on_host}" cuComplex.h cufft.h curand.h)
# It declares blockDim for itself, with another type.
write_headers("#define blockDim vns_block_sides\n${as_on_host}\n#undef blockDim" curand_kernel.h)
write_headers("#include <cuda_bf16.h>\n${as_on_host}" cublasLt.h cublas_v2.h cuda_fp4.h cuda_fp6.h
              cuda_fp8.h)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/${home}/include SYMBOLIC)
install(TARGETS simulator DESTINATION ${home} COMPONENT cuda)
install(DIRECTORY include ${headers} DESTINATION ${home} COMPONENT cuda)

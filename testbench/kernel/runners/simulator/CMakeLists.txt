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
write_headers("#include <cuda_pipeline_primitives.h>" cuda_awbarrier_primitives.h cuda_pipeline.h)
write_headers("#include <cuda_pipeline_primitives.h>\n#include <cuda/barrier>" cuda_awbarrier.h)
write_headers("#include <cuda/atomic>" cuda/std/atomic)
write_headers("#include <simulator/standard.h>" cuda/cmath cuda/functional)
foreach(name algorithm array bit cassert cfloat climits cmath complex cstddef cstdint cstdlib
        cstring functional initializer_list iterator limits numeric optional tuple type_traits utility)
  write_headers("#include <${name}>\n#include <simulator/standard.h>" cuda/std/${name})
endforeach()
foreach(name adjacent_difference discontinuity exchange histogram load merge_sort radix_sort reduce
        scan segmented_reduce select shuffle store)
  write_headers("#include <cub/cub.cuh>" cub/block/block_${name}.cuh cub/warp/warp_${name}.cuh
                cub/device/device_${name}.cuh)
endforeach()
write_headers("#include <cub/cub.cuh>" cub/config.cuh cub/thread/thread_operators.cuh cub/util_ptx.cuh
              cub/util_type.cuh cub/version.cuh)
foreach(name copy count device_ptr device_vector execution_policy extrema fill for_each functional
        gather generate host_vector inner_product iterator/constant_iterator
        iterator/counting_iterator iterator/transform_iterator iterator/zip_iterator memory pair
        reduce remove reverse scan scatter sequence sort swap system/cuda/execution_policy transform
        transform_reduce tuple unique)
  write_headers("#include <simulator/thrust.h>" thrust/${name}.h)
endforeach()
foreach(name ATen/ATen ATen/AccumulateType ATen/Dispatch ATen/Tensor ATen/cuda/CUDAContext
        ATen/cuda/Exceptions c10/cuda/CUDAException c10/cuda/CUDAGuard c10/cuda/CUDAStream
        c10/util/BFloat16 c10/util/Half torch/all torch/cuda torch/extension torch/library
        torch/python torch/script torch/serialize/tensor torch/torch torch/types)
  write_headers("#include <simulator/pytorch.h>" pytorch/${name}.h)
endforeach()

# Our headers stand between these two, so that a user's macro named N or BLOCK does not reach them.
foreach(name A B C D F I K M N P R T V X Y Z ALGORITHM ALIGNMENT BINS BLOCK BYTES GRID ITEMS LANES LEFT
        MODE RADIX_BITS SCOPE SIZE STAGES THREADS WARP WARPS WIDTH)
  string(APPEND hide "#pragma push_macro(\"${name}\")\n#undef ${name}\n")
  string(APPEND show "#pragma pop_macro(\"${name}\")\n")
endforeach()
file(CONFIGURE OUTPUT ${headers}/simulator/hide_names.h CONTENT "${hide}")
file(CONFIGURE OUTPUT ${headers}/simulator/show_names.h CONTENT "${show}")

set(as_on_host "#include <simulator/hide_device.h>\n#include_next <@NAME@>\n#include <simulator/show_device.h>")
write_headers("${as_on_host}" cuComplex.h cufft.h curand.h)
# It declares blockDim for itself, with another type.
write_headers("#define blockDim vns_block_sides\n${as_on_host}\n#undef blockDim" curand_kernel.h)
write_headers("#include <cuda_bf16.h>\n${as_on_host}" cublasLt.h cublas_v2.h cuda_fp4.h cuda_fp6.h
              cuda_fp8.h)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/${home}/include SYMBOLIC)
install(TARGETS simulator DESTINATION ${home} COMPONENT cuda)
install(DIRECTORY include ${headers} DESTINATION ${home} COMPONENT cuda)

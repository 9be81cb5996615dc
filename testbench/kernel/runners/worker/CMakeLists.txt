# The processes in which users' kernels run. They lie beside the Lua module, which starts them.
# They are never sanitized: a sanitizer would take the signals and the heap that they watch.
function(add_worker target name)
  add_executable(${target} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/serve.c ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${lua_modules})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(lua_core ${target})
endfunction()

add_worker(host_worker host-worker host.c)
target_link_libraries(host_worker PRIVATE PkgConfig::FFI ${CMAKE_DL_LIBS} m)
install(TARGETS host_worker DESTINATION ${lua_modules})

if(with_cuda)
  add_worker(cuda_worker cuda-worker cuda.c compile.c)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  target_compile_definitions(cuda_worker PRIVATE VN_CUDA_HEADERS="${cuda_headers}")
  target_link_libraries(cuda_worker PRIVATE CUDA::cudart CUDA::nvrtc)
  # CMake adds the driver to NVRTC, but a machine with no GPU has none.
  target_link_options(cuda_worker PRIVATE LINKER:--as-needed)
  install(TARGETS cuda_worker DESTINATION ${lua_modules} COMPONENT cuda)
endif()

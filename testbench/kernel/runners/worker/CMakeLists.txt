# The processes in which users' kernels run. They lie beside the Lua module, which starts them.
# They are never sanitized: a sanitizer would take the signals and the heap that they watch.
function(add_worker target name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_executable(${target} ${here}/serve.c ${here}/layout.c ${here}/invoke.c ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} ENABLE_EXPORTS ON
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${lua_modules})
  target_link_libraries(${target} PRIVATE PkgConfig::FFI ${CMAKE_DL_LIBS} m)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  # A library that a worker does not use must not be loaded: its functions could stand in for the
  # user's, and CMake adds the CUDA driver, which a machine with no GPU lacks.
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--as-needed)
  add_dependencies(lua_core ${target})
endfunction()

add_worker(host_worker host-worker host.c)
install(TARGETS host_worker DESTINATION ${lua_modules})

if(with_cuda)
  add_worker(cuda_worker cuda-worker cuda.c)
  target_link_libraries(cuda_worker PRIVATE CUDA::cudart)
  install(TARGETS cuda_worker DESTINATION ${lua_modules} COMPONENT cuda)

  # What both CUDA runners read: the header that launches a kernel, and where the toolkit was found.
  set(cuda_files ${PROJECT_BINARY_DIR}/${lua_modules}/cuda)
  get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
  file(CONFIGURE OUTPUT ${cuda_files}/toolkit CONTENT "${toolkit}\n")
  configure_file(../cuda/launch.cuh ${cuda_files}/launch.cuh COPYONLY)
  install(DIRECTORY ${cuda_files} DESTINATION ${lua_modules} COMPONENT cuda)
endif()

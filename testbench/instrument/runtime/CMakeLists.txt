# What instrumented builds of users' kernels need at run time. Like the workers, it is never sanitized itself.
add_library(tracing OBJECT tracing.c)
set_target_properties(tracing PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
# Any compiler's linker must be able to read it.
target_compile_options(tracing PRIVATE -O2 -g0 -fno-sanitize=all -fno-lto)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(tracing PRIVATE -mno-avx)
endif()
set(tracing_object ${PROJECT_BINARY_DIR}/${lua_modules}/tracing.o)
add_custom_command(OUTPUT ${tracing_object} DEPENDS tracing $<TARGET_OBJECTS:tracing>
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:tracing> ${tracing_object})
add_custom_target(tracing_object ALL DEPENDS ${tracing_object})
add_dependencies(lua_core tracing_object)
install(FILES ${tracing_object} DESTINATION ${lua_modules})

set(workers ${PROJECT_SOURCE_DIR}/testbench/kernel/runners/worker)
add_worker(sanitizer_worker sanitizer-worker ${workers}/host.c reports.c)
target_include_directories(sanitizer_worker PRIVATE ${workers})
target_link_libraries(sanitizer_worker PRIVATE PkgConfig::DW)
install(TARGETS sanitizer_worker DESTINATION ${lua_modules})

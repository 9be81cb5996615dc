# libvernier. It knows neither Lua nor CUDA.
file(GLOB sources CONFIGURE_DEPENDS
     tensor/*.c runtime/*.c ops/*.c ops/*/*.c autograd/*.c compare/*.c cpu/*.c reference/*.c io/*.c)
add_library(vernier SHARED ${sources})
set_target_properties(vernier PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_definitions(vernier PRIVATE VN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(tensor/plugin.c runtime/runtime.c PROPERTIES
                            COMPILE_DEFINITIONS VN_WITH_CUDA=$<BOOL:${with_cuda}>)
target_include_directories(vernier PRIVATE .
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(vernier SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(vernier PRIVATE
                      OpenMP::OpenMP_C Threads::Threads PkgConfig::FFTW PkgConfig::SLEEF ${OPENBLAS_LIBRARY} m
                      PkgConfig::MPFR PkgConfig::ZIP PkgConfig::JANSSON ${CMAKE_DL_LIBS})

# The reference and small ops take a quarter less time with functions inlined across files.
if(NOT VERNIER_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  file(GLOB inlined_sources reference/*.c tensor/*.c ops/call.c ops/elementwise.c ops/scope.c ops/weak.c
       autograd/tape.c cpu/elementwise.c cpu/reader.c)
  set_source_files_properties(${inlined_sources} PROPERTIES COMPILE_OPTIONS -flto)
  target_link_options(vernier PRIVATE -flto=auto)
endif()

# Moving a long double through the x87 registers is slow, so the reference's cells are copied whole.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  file(GLOB cell_sources reference/*.c)
  list(FILTER cell_sources EXCLUDE REGEX "/lane[^/]*$")
  set_property(SOURCE ${cell_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-sra)
endif()

# lua_close unloads modules while OpenMP's threads still spin, so the library must stay mapped.
target_link_options(vernier PRIVATE LINKER:-z,nodelete)

install(TARGETS vernier EXPORT vernier LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/vernier DESTINATION include)

# The same loops, compiled once for each instruction set. cpu/isa.c chooses among them.
file(GLOB loop_sources CONFIGURE_DEPENDS cpu/loops/*.c)
function(add_loops isa)
  add_library(loops_${isa} OBJECT ${loop_sources})
  target_include_directories(loops_${isa} PRIVATE include .)
  target_include_directories(loops_${isa} SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
  target_compile_definitions(loops_${isa} PRIVATE VN_ISA=${isa})
  # A short loop that straddles two cache lines can take twice as long.
  target_compile_options(loops_${isa} PRIVATE -falign-loops=64 ${ARGN})
  target_link_libraries(vernier PRIVATE loops_${isa})
endfunction()

# A step of these long formulas waits for the last, so four vectors are worked on side by side.
if(NOT VERNIER_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(interleaved -funroll-loops --param=max-unroll-times=4 --param=max-unrolled-insns=900
      --param=max-average-unrolled-insns=900 -fschedule-insns -fsched-pressure)
  set_source_files_properties(cpu/loops/vector.c cpu/loops/activations.c PROPERTIES COMPILE_OPTIONS "${interleaved}")
endif()

add_loops(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_loops(baseline -DVN_USE_INTRINSICS)
  add_loops(avx2 -DVN_USE_INTRINSICS -mavx2 -mfma -mf16c)
  # A sanitized build is for this machine, and need not spend time on loops that it cannot run.
  file(STRINGS /proc/cpuinfo has_avx512 REGEX " avx512f " LIMIT_COUNT 1)
  if(has_avx512 OR NOT VERNIER_SANITIZE)
    add_loops(avx512 -DVN_USE_INTRINSICS -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
    set_source_files_properties(cpu/isa.c PROPERTIES COMPILE_DEFINITIONS VN_WITH_AVX512)
  endif()
endif()

# The part of the CUDA backend that needs no GPU: the list of kernels, their source and NVRTC.
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
file(GLOB_RECURSE embedded RELATIVE ${root} CONFIGURE_DEPENDS
     ${root}/gpu/kernels/* ${root}/core/formulas/*)
list(APPEND embedded core/compare/judge.h
     core/include/vernier/dtype.h core/include/vernier/status.h)
list(TRANSFORM embedded PREPEND ${root}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(OUTPUT embedded.c
                   COMMAND ${CMAKE_COMMAND} -D ROOT=${root} -D "FILES=${embedded}"
                           -D OUTPUT=embedded.c -P ${root}/cmake/Embed.cmake
                   DEPENDS ${embedded_paths} ${root}/cmake/Embed.cmake VERBATIM)

# families.def lists the VN_FAMILY declarations of the kernels, each with its header.
file(GLOB headers RELATIVE ${root}/gpu ${root}/gpu/kernels/*.cuh)
set(families "")
foreach(header ${headers})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/gpu/${header})
  file(READ ${root}/gpu/${header} text)
  string(REGEX MATCHALL "\nVN_FAMILY\\([^;]*" declarations "${text}")
  string(REPLACE "VN_FAMILY(" "VN_FAMILY(\"${header}\", " declarations "${declarations}")
  string(APPEND families ${declarations})
endforeach()
file(CONFIGURE OUTPUT families.def CONTENT "${families}\n#undef VN_FAMILY\n" @ONLY)

# The core hides its internals, so the files of it that are needed, which hold no state, are
# compiled again.
add_library(catalogue STATIC embedded.c ${root}/gpu/variants.c ${root}/gpu/compile.c ${root}/gpu/cache.c
            ${root}/core/tensor/dtype.c ${root}/core/tensor/error.c ${root}/core/tensor/maps.c)
target_include_directories(catalogue PUBLIC ${CMAKE_CURRENT_BINARY_DIR} ${root}/gpu ${root}/core ${root}/core/include)
target_link_libraries(catalogue PUBLIC CUDA::nvrtc m ${CMAKE_DL_LIBS})

# The CUDA backend, which the core loads from its own folder on first use. Kernels are compiled by
# NVRTC when they are first needed, so the build needs no CUDA compiler.
include(../cmake/Catalogue.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(variants|compile|cache)\\.c$")
add_library(vernier_cuda MODULE ${sources})
set_target_properties(vernier_cuda PROPERTIES OUTPUT_NAME vernier-cuda)
target_compile_definitions(vernier_cuda PRIVATE VN_VERSION="${PROJECT_VERSION}")
target_link_libraries(vernier_cuda PRIVATE
                      catalogue CUDA::cudart CUDA::cufft CUDA::cublas Threads::Threads)
# The catalogue has copies of some of the core's public functions, which must not be exported again.
target_link_options(vernier_cuda PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
install(TARGETS vernier_cuda DESTINATION lib COMPONENT cuda)

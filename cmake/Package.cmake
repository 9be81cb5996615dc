# `cpack` makes Debian packages. What links CUDA goes into vernier-cuda, so that vernier itself
# installs on a machine that has none.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The vernier authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps adds the libraries that are linked. It takes any OpenBLAS for the OpenMP one.
# `vernier check` runs the compiler.
set(CPACK_DEBIAN_VERNIER_PACKAGE_NAME vernier)
set(CPACK_DEBIAN_VERNIER_PACKAGE_SHLIBDEPS ON)
string(JOIN ", " CPACK_DEBIAN_VERNIER_PACKAGE_DEPENDS
       libopenblas0-openmp lua5.4 lua-argparse lua-busted lua-dkjson lua-luv lua-penlight
       "gcc | c-compiler" "libc6-dev | libc-dev" binutils)
set(CPACK_DEBIAN_VERNIER_PACKAGE_SUGGESTS "vernier-cuda, g++, python3-numpy, slurm-client")
set(CPACK_DEBIAN_VERNIER_DESCRIPTION
    "The vernier command, the Lua 5.4 module, and the C library with its headers.")

# The toolkit is often installed without dpkg, so it cannot be a dependency.
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "vernier (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_CUDA_DESCRIPTION
    "The CUDA backend and the checking of .cu kernels.\nThey need CUDA ${CUDAToolkit_VERSION_MAJOR} in ${CUDAToolkit_LIBRARY_DIR}.")

include(CPack)

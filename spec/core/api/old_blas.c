/* Loads the library at argv[1] after the OpenBLAS at argv[2] has settled on the kernels argv[3], as
 * it does on a processor that it does not know. Prints the kernels that the library then uses, and
 * what is left in the environment. With no such kernels it prints nothing. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <vernier/runtime.h>

int main(int count, char **words) {
    void *blas = count == 4 ? dlopen(words[2], RTLD_NOW) : NULL;
    if (!blas) return 1;
    void **chosen = dlsym(blas, "gotoblas"), *old = dlsym(blas, words[3]);
    if (!chosen || !old) return 0;
    *chosen = old;
    void *library = dlopen(words[1], RTLD_NOW);
    vn_status (*describe)(vn_runtime_info *, vn_error *) =
        library ? dlsym(library, "vn_runtime_describe") : NULL;
    vn_runtime_info info;
    vn_error err;
    if (!describe || describe(&info, &err) != VN_OK) return 1;
    const char *left = getenv("OPENBLAS_CORETYPE");
    printf("%s %s\n", info.blas_kernels, left ? left : "unset");
    return 0;
}

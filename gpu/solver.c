/* Loading cuSOLVER. The plugin's run path leads to it, as it does to cuBLAS. */
#include "solver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_OF(number) #number
#define LIBRARY(major) "libcusolver.so." TEXT_OF(major)

vn_status vn_solver_check(cusolverStatus_t result, const char *call, vn_error *err) {
    if (result == CUSOLVER_STATUS_SUCCESS) return VN_OK;
    const bool is_full = result == CUSOLVER_STATUS_ALLOC_FAILED;
    char cause[48];
    snprintf(cause, sizeof cause, "cusolverStatus_t %d", (int)result);
    return vn_gpu_fail(is_full ? VN_ERROR_MEMORY : VN_ERROR_DEVICE, call,
                       is_full ? "out of memory" : cause, err);
}

/* Once `*library` is NULL, dlerror says what was missing. */
static void *find(void **library, const char *name, const char *suffix) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "cusolverDn%s%s", name, suffix);
    void *found = *library ? dlsym(*library, symbol) : NULL;
    if (!found) *library = NULL;
    return found;
}

static vn_status load(vn_solver *solver, vn_error *err) {
    static const char *const orgqr[2][2] = {{"Sorgqr", "Dorgqr"}, {"Cungqr", "Zungqr"}};
    void *library = dlopen(LIBRARY(CUSOLVER_VER_MAJOR), RTLD_NOW);
#define FIND(name) solver->name = (__typeof__(solver->name))find(&library, #name, "");
    VN_SOLVER_CALLS(FIND)
    for (int i = 0; i < 4; i++) {
        const char *name = orgqr[i / 2][i % 2];
        solver->orgqr[i / 2][i % 2] = (vn_solver_orgqr *)find(&library, name, "");
        solver->orgqr_bufferSize[i / 2][i % 2] =
            (vn_solver_orgqr_size *)find(&library, name, "_bufferSize");
    }
    if (library) return VN_OK;
    return VN_FAIL(err, VN_ERROR_DEVICE,
                   "linear algebra on a GPU needs cuSOLVER, which cannot be loaded (%.1024s)",
                   dlerror());
}

vn_status vn_solver_open(vn_gpu *gpu, const vn_solver **out, vn_error *err) {
    static vn_solver *solvers; /* one for each GPU up to the last that was used */
    static size_t count;
    const size_t index = (size_t)gpu->device.index;
    if (!solvers || index >= count) {
        vn_solver *more = realloc(solvers, (index + 1) * sizeof *more);
        if (!more) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for cuSOLVER's table of calls");
        memset(more + count, 0, (index + 1 - count) * sizeof *more);
        solvers = more, count = index + 1;
    }
    vn_solver *solver = &solvers[index];
    *out = solver;
    if (solver->params) return VN_OK;
    VN_TRY(load(solver, err));
    if (!solver->handle)
        VN_TRY(vn_solver_check(solver->Create(&solver->handle), "cusolverDnCreate", err));
    return vn_solver_check(solver->CreateParams(&solver->params), "cusolverDnCreateParams", err);
}

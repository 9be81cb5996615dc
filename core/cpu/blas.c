/* OpenBLAS's choice of kernels, and its threads. */
#include "cpu/blas.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
/* Only a build with the kernels of every processor has these. */
extern void gotoblas_dynamic_init(void) __attribute__((weak));
extern void gotoblas_dynamic_quit(void) __attribute__((weak));

typedef enum level { SSE, AVX, AVX2, AVX512, UNKNOWN } level;

/* Of the kernels that OpenBLAS falls back on. Any others were chosen for this very processor. */
static level level_of(const char *kernels) {
    static const struct {
        const char *name;
        level level;
    } fallbacks[] = {{"Katmai", SSE},      {"Prescott", SSE}, {"Nehalem", SSE}, {"Barcelona", SSE},
                     {"Sandybridge", AVX}, {"Haswell", AVX2}, {"Zen", AVX2}};
    for (size_t i = 0; i < sizeof fallbacks / sizeof *fallbacks; i++) {
        if (strcasecmp(kernels, fallbacks[i].name) == 0) return fallbacks[i].level;
    }
    return UNKNOWN;
}

static level processor_level(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx")) return SSE;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return AVX;
    const bool is_wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl");
    return is_wide ? AVX512 : AVX2;
}

/* OpenBLAS goes by model numbers, and gives a processor that is newer than itself old kernels, up
 * to five times slower. It has made its choice before this runs, and takes another only from the
 * environment. The variable is removed again, so that no other program inherits it. */
__attribute__((constructor)) static void choose_kernels(void) {
    static const char *const best[] = {
        [AVX] = "Sandybridge", [AVX2] = "Haswell", [AVX512] = "SkylakeX"};
    static const char variable[] = "OPENBLAS_CORETYPE";
    const level possible = processor_level();
    if (!gotoblas_dynamic_init || !gotoblas_dynamic_quit || getenv(variable)) return;
    if (level_of(openblas_get_corename()) >= possible) return;
    if (setenv(variable, best[possible], 0) != 0) return;
    gotoblas_dynamic_quit();
    gotoblas_dynamic_init();
    unsetenv(variable);
}
#endif

void vn_blas_describe(vn_runtime_info *info) {
    info->blas = openblas_get_config();
    info->blas_kernels = openblas_get_corename();
}

void vn_host_set_library_threads(int count) { openblas_set_num_threads(count); }

int vn_blas_workers(int64_t count, int64_t bytes) {
    return openblas_get_parallel() == OPENBLAS_OPENMP ? vn_cpu_workers(count, bytes) : 1;
}

typedef struct call {
    vn_work work;
    const void *context;
} call;

static void run_alone(const void *context, int64_t begin, int64_t end, int worker) {
    const call *c = context;
    const int before = omp_get_max_threads(); /* each thread has its own setting */
    omp_set_num_threads(1);
    c->work(c->context, begin, end, worker);
    omp_set_num_threads(before);
}

void vn_blas_parallel(int workers, int64_t count, vn_work work, const void *context) {
    vn_host_parallel(workers, count, run_alone, &(call){work, context});
}

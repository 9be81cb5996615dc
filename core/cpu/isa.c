/* Choosing the instruction set, once, when the library is loaded. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/loops/draws.h"
#include "cpu/loops/folds.h"
#include "cpu/loops/fourier.h"
#include "cpu/loops/orders.h"
#include "cpu/loops/products.h"

#define DECLARE(isa)                                                                               \
    extern vn_map_loops vn_maps_##isa;                                                             \
    extern vn_cast_loops vn_casts_##isa;                                                           \
    extern vn_activation_loops vn_activations_##isa;                                               \
    extern const vn_move_loops vn_moves_##isa;                                                     \
    extern const vn_order_loops vn_orders_##isa;                                                   \
    extern const vn_fold_loops vn_folds_##isa;                                                     \
    extern const vn_fourier_loops vn_fouriers_##isa;                                               \
    extern const vn_product_loops vn_products_##isa;                                               \
    extern const vn_draw_loops vn_draws_##isa;                                                     \
    extern const vn_compare_loops vn_screens_##isa
#define OFFER(isa)                                                                                 \
    offer((vn_loops){#isa, vn_maps_##isa, vn_casts_##isa, &vn_moves_##isa, &vn_screens_##isa,      \
                     &vn_orders_##isa, &vn_folds_##isa, &vn_fouriers_##isa, &vn_products_##isa,    \
                     &vn_draws_##isa, vn_activations_##isa})

DECLARE(portable);
#ifdef __x86_64__
DECLARE(baseline);
DECLARE(avx2);
DECLARE(avx512);
#endif

enum { MAX_ISAS = 4 };

vn_loops vn_cpu_loops;
static const char *usable[MAX_ISAS + 1];
static int usable_count;
static char wanted[32];

/* The first one offered is the default. */
static void offer(vn_loops loops) {
    if (usable_count == 0 || strcmp(wanted, loops.isa) == 0) vn_cpu_loops = loops;
    usable[usable_count++] = loops.isa;
}

__attribute__((constructor)) static void choose(void) {
    const char *setting = getenv("VERNIER_ISA");
    snprintf(wanted, sizeof wanted, "%s", setting ? setting : "");
#ifdef __x86_64__
    __builtin_cpu_init();
    /* Every processor with both of these has F16C too. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#ifdef VN_WITH_AVX512
    if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
        OFFER(avx512);
    }
#endif
    if (avx2) OFFER(avx2);
    OFFER(baseline);
#endif
    OFFER(portable);
}

vn_status vn_cpu_describe_isa(vn_runtime_info *info, vn_error *err) {
    info->isa = vn_cpu_loops.isa;
    info->isas = usable;
    if (!wanted[0] || strcmp(wanted, vn_cpu_loops.isa) == 0) return VN_OK;
    char list[MAX_ISAS * 16] = "";
    for (size_t i = 0, used = 0; usable[i]; i++) {
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", usable[i]);
    }
    return VN_FAIL(err, VN_ERROR_DEVICE, "VERNIER_ISA is \"%s\", but this processor runs only: %s",
                   wanted, list);
}

/* Sorting: one launch ranks short runs, and each further one doubles their length. */
#include "gpu.h"

_Static_assert(VN_THREADS % VN_MERGE_ENTRIES == 0, "no thread's stretch spans two merges");

vn_status vn_gpu_sort(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const int64_t length = x->shape.sides[x->shape.rank - 1];
    vn_sort_arguments a = {
        .out = task->output->data,
        .elements = x->data,
        .lines = x->size / length,
        .length = length,
        .infinity = vn_dtype_is_floating(x->dtype) ? vn_dtype_infinity_bits(x->dtype) : 0,
        .is_signed = vn_dtype_kind(x->dtype) == VN_KIND_SIGNED,
        .descending = task->sort.descending,
        .gives_places = task->sort.gives_indices,
        .origin = task->sort.origin,
    };
    void *entries[2] = {NULL, NULL};
    for (int i = 0; i < 2 && length > VN_THREADS << i; i++)
        VN_TRY(vn_scratch_bytes(s, x->size * (int64_t)sizeof(vn_sort_entry), &entries[i], err));

    const vn_dtype carrier = vn_carrier(vn_gpu_size(x));
    const int64_t width = vn_min(length, VN_THREADS);
    a.to = entries[0];
    VN_TRY(vn_gpu_launch(s->gpu, (vn_variant){VN_FAMILY_RANK, .from = carrier},
                         vn_pieces(a.lines * vn_pieces(length, width), VN_THREADS / width), &a,
                         err));
    const int64_t blocks = vn_pieces(a.lines * vn_pieces(length, VN_MERGE_ENTRIES), VN_THREADS);
    for (a.run = VN_THREADS; a.run < length; a.run *= 2) {
        a.from = a.to;
        a.to = 2 * a.run < length ? entries[a.from == entries[0]] : NULL;
        VN_TRY(
            vn_gpu_launch(s->gpu, (vn_variant){VN_FAMILY_MERGE, .from = carrier}, blocks, &a, err));
    }
    return VN_OK;
}

/* Gathers. The output is written in runs along its last axis; where a whole run has one index, as
 * when rows are taken, it is one copy. */
#include <string.h>

#include "cpu/cpu.h"

enum { OUT, IN, INDICES, OPERANDS, SHORTEST_RUN = 8, LONGEST_PIECE = 1 << 14 };

typedef struct job {
    char *data[OPERANDS];
    vn_layout starts[OPERANDS];   /* of the runs */
    int64_t steps[OPERANDS];      /* along a run, in bytes */
    int64_t index_step;           /* of the input, along the axis that the indices choose on */
    int64_t size, length, pieces; /* of an element, of a run, and how many pieces that has */
} job;

VN_INLINE void gather_run(const job *j, char *const *at, int64_t count, size_t size) {
    char *out = at[OUT];
    const char *in = at[IN], *indices = at[INDICES];
    const int64_t out_step = j->steps[OUT], in_step = j->steps[IN], next = j->steps[INDICES],
                  jump = j->index_step;
    for (int64_t i = 0; i < count; i++) {
        memcpy(out + i * out_step, in + i * in_step + *(const int64_t *)(indices + i * next) * jump,
               size);
    }
}

static void run_pieces(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const bool copies =
        j->steps[INDICES] == 0 && j->steps[IN] == j->size && j->steps[OUT] == j->size;
    for (int64_t item = begin; item < end; item++) {
        const int64_t run = j->pieces == 1 ? item : item / j->pieces;
        const int64_t first = (item - run * j->pieces) * LONGEST_PIECE,
                      count = vn_min(LONGEST_PIECE, j->length - first);
        char *at[OPERANDS];
        for (int i = 0; i < OPERANDS; i++)
            at[i] = j->data[i] + vn_layout_offset(&j->starts[i], run) + first * j->steps[i];
        if (copies) {
            memcpy(at[OUT], at[IN] + *(const int64_t *)at[INDICES] * j->index_step,
                   (size_t)(count * j->size));
            continue;
        }
        switch (j->size) {
        case 1: gather_run(j, at, count, 1); break;
        case 2: gather_run(j, at, count, 2); break;
        case 4: gather_run(j, at, count, 4); break;
        case 8: gather_run(j, at, count, 8); break;
        default: gather_run(j, at, count, 16);
        }
    }
}

vn_status vn_cpu_gather(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *out = task->output, *x = task->inputs[0];
    const int axis = task->gather.axis, last = out->shape.rank - 1;
    const int along =
        out->shape.sides[last] < vn_min(SHORTEST_RUN, out->shape.sides[axis]) ? axis : last;
    vn_tensor first = {
        .storage = x->storage, .data = x->data, .dtype = x->dtype, .shape = out->shape};
    for (int i = 0; i <= last; i++) first.strides[i] = i == axis ? 0 : x->strides[i];
    const vn_tensor *operands[OPERANDS] = {out, &first, task->inputs[1]};
    job j = {.size = (int64_t)vn_dtype_size(x->dtype), .length = out->shape.sides[along]};
    j.index_step = x->strides[axis] * j.size;
    j.pieces = vn_pieces(j.length, LONGEST_PIECE);
    for (int i = 0; i < OPERANDS; i++) {
        j.data[i] = operands[i]->data;
        j.steps[i] = operands[i]->strides[along] * (int64_t)vn_dtype_size(operands[i]->dtype);
        vn_layout_of(operands[i], &out->shape, ~(UINT32_C(1) << along), &j.starts[i]);
    }
    const int64_t items = out->size / j.length * j.pieces;
    vn_host_parallel(vn_cpu_workers(items, out->size * 16), items, run_pieces, &j);
    return VN_OK;
}

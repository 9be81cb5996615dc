/* A roll in one pass. A row is everything from the last rolled axis inward, and is two runs. */
#include <string.h>

#include "cpu/cpu.h"
#include "tensor/transfer.h"

enum { PIECE_BYTES = 64 << 10 };

typedef struct job {
    char *to;
    const char *from;
    int64_t bytes, row_bytes;
    int64_t row_shift; /* in bytes */
    vn_layout rows;    /* the axes before the row, in the source; never merged */
    const int64_t *shifts;
    bool streams;
} job;

/* Goes to the source row of the destination row at `position`. */
static void seek_source(const job *j, vn_cursor *to, vn_cursor *from, int64_t position) {
    vn_cursor_seek(to, &j->rows, position);
    from->offset = 0;
    for (int axis = 0; axis < j->rows.rank; axis++) {
        const int64_t index = to->index[axis] - j->shifts[axis];
        from->index[axis] = index < 0 ? index + j->rows.sides[axis] : index;
        from->offset += from->index[axis] * j->rows.strides[axis];
    }
}

/* The source wraps around where it ends, but carries only where the destination does. */
static void next_source(const job *j, vn_cursor *to, vn_cursor *from) {
    for (int axis = j->rows.rank - 1; axis >= 0; axis--) {
        const int64_t side = j->rows.sides[axis];
        from->offset += j->rows.strides[axis];
        if (++from->index[axis] == side) {
            from->index[axis] = 0;
            from->offset -= side * j->rows.strides[axis];
        }
        if (++to->index[axis] < side) return;
        to->index[axis] = 0;
    }
}

static void run_pieces(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    int64_t at = begin * PIECE_BYTES, within = at % j->row_bytes;
    const int64_t stop = vn_min(end * PIECE_BYTES, j->bytes);
    vn_cursor to, from;
    seek_source(j, &to, &from, at / j->row_bytes);
    while (at < stop) {
        const bool wrapped = within < j->row_shift;
        const int64_t source = within - j->row_shift + (wrapped ? j->row_bytes : 0);
        const int64_t run = vn_min((wrapped ? j->row_shift : j->row_bytes) - within, stop - at);
        if (j->streams) {
            vn_cpu_loops.move->stream(j->to + at, j->from + from.offset + source, run);
        } else {
            memcpy(j->to + at, j->from + from.offset + source, (size_t)run);
        }
        at += run;
        within += run;
        if (within < j->row_bytes) continue;
        within = 0;
        next_source(j, &to, &from);
    }
    if (j->streams) vn_cpu_loops.move->end_stream();
}

vn_status vn_cpu_roll(const vn_task *task, vn_error *err) {
    const vn_tensor *out = task->output;
    int last = out->shape.rank - 1;
    while (last >= 0 && task->roll.shifts[last] == 0) last--;
    if (last < 0) {
        vn_cpu_copy(out, task->inputs[0]);
        return VN_OK;
    }
    vn_tensor *x = NULL;
    VN_TRY(vn_tensor_dense(task->inputs[0], out->dtype, &x, err));
    const int64_t size = (int64_t)vn_dtype_size(out->dtype), step = out->strides[last] * size;
    job j = {
        .to = out->data,
        .from = x->data,
        .bytes = out->size * size,
        .row_bytes = out->shape.sides[last] * step,
        .row_shift = task->roll.shifts[last] * step,
        .rows.rank = last,
        .shifts = task->roll.shifts,
    };
    j.streams = vn_cpu_streams(out) && j.row_bytes >= 1024;
    for (int axis = 0; axis < last; axis++) {
        j.rows.sides[axis] = out->shape.sides[axis];
        j.rows.strides[axis] = out->strides[axis] * size;
    }
    const int64_t pieces = vn_pieces(j.bytes, PIECE_BYTES);
    vn_host_parallel(vn_cpu_workers(pieces, j.bytes), pieces, run_pieces, &j);
    vn_tensor_release(x);
    return VN_OK;
}

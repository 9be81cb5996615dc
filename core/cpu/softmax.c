/* softmax and its logarithm. Lines along the last axis that fit the cache are read once. Otherwise
 * two reductions find each line's peak and total, and a third pass writes the result. */
#include <string.h>

#include "cpu/loops/folds.h"
#include "cpu/reader.h"
#include "tensor/pool.h"

enum { LEAF = VN_FOLD_LEAF, MOST_LEAVES = 64, SHORTEST = 4 };

typedef struct job {
    const vn_task *task;
    const vn_map_loop *maps; /* of the lane */
    vn_dtype lane;
    int64_t size;
    vn_reader x, peaks, totals;
    int64_t length, batch_lines, room_bytes;
    char *rooms;
} job;

static void apply(const job *j, vn_map_id map, void *out, const void *x, const void *y,
                  int64_t count) {
    j->maps[map](out, (const void *[]){x, y}, count);
}

static void write_results(const job *j, int64_t start, const char *values, int64_t count) {
    const vn_tensor *out = j->task->output;
    const int64_t size = (int64_t)vn_dtype_size(out->dtype);
    char *to = out->data + start * size;
    if (out->dtype != j->lane) {
        vn_host_cast(to, out->dtype, values, j->lane, count);
    } else if (vn_cpu_streams(out)) {
        vn_cpu_loops.move->stream(to, values, count * size);
    } else {
        memcpy(to, values, (size_t)(count * size));
    }
}

static void run_batches(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const vn_fold_loops *loops = vn_cpu_loops.fold;
    const bool is_double = j->lane == VN_FLOAT64, is_log = j->task->softmax.logarithm;
    const vn_tensor *out = j->task->output;
    const bool is_direct = out->dtype == j->lane && !vn_cpu_streams(out);
    char *gaps = j->rooms + 2 * worker * j->room_bytes;
    char *weights = is_log ? gaps + j->room_bytes : gaps;
    _Alignas(64) char sums[LEAF / SHORTEST * sizeof(double)], each[sizeof sums];
    for (int64_t item = begin; item < end; item++) {
        const int64_t start = item * j->batch_lines * j->length;
        const int64_t lines = vn_min(j->batch_lines, (out->size - start) / j->length);
        const int64_t count = lines * j->length;
        const char *values = vn_reader_read(&j->x, 0, start, count, gaps);
        loops->greatest[is_double].lines(each, values, lines, j->length);
        loops->subtract[is_double](gaps, values, each, lines, j->length);
        apply(j, VN_MAP_exp, weights, gaps, NULL, count);
        loops->sum[is_double].lines(sums, weights, lines, j->length);
        vn_host_cast(each, j->lane, sums, VN_FLOAT64, lines);
        if (is_log) apply(j, VN_MAP_log, each, each, NULL, lines);
        char *results = is_direct ? out->data + start * j->size : gaps;
        (is_log ? loops->subtract : loops->divide)[is_double](results, gaps, each, lines,
                                                              j->length);
        if (!is_direct) write_results(j, start, gaps, count);
    }
    vn_cpu_loops.move->end_stream();
}

static vn_status in_one_pass(job *j, vn_error *err) {
    const int64_t elements = j->task->output->size;
    j->batch_lines = vn_max(LEAF / j->length, 1);
    j->room_bytes = vn_pieces(j->batch_lines * j->length * j->size, 64) * 64;
    const int64_t batches = vn_pieces(elements / j->length, j->batch_lines);
    const int workers = vn_cpu_workers(batches, elements * 16);
    const size_t bytes = (size_t)(2 * workers * j->room_bytes);
    void *rooms = NULL;
    VN_TRY(vn_pool_allocate(bytes, &rooms, err));
    j->rooms = rooms;
    vn_host_parallel(workers, batches, run_batches, j);
    vn_pool_release(rooms, bytes);
    return VN_OK;
}

static void normalise(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const bool is_log = j->task->softmax.logarithm;
    _Alignas(64) char values[VN_CHUNK_BYTES], other[VN_CHUNK_BYTES];
    for (int64_t at = begin; at < end; at += VN_CHUNK_BYTES / j->size) {
        const int64_t count = vn_min(VN_CHUNK_BYTES / j->size, end - at);
        const void *x = vn_reader_read(&j->x, 0, at, count, values);
        apply(j, VN_MAP_subtract, values, x, vn_reader_read(&j->peaks, 0, at, count, other), count);
        if (!is_log) apply(j, VN_MAP_exp, values, values, NULL, count);
        apply(j, is_log ? VN_MAP_subtract : VN_MAP_divide, values, values,
              vn_reader_read(&j->totals, 0, at, count, other), count);
        write_results(j, at, values, count);
    }
    vn_cpu_loops.move->end_stream();
}

static vn_status in_three_passes(job *j, vn_tensor *peaks, vn_tensor *totals, vn_error *err) {
    vn_tensor *x = j->task->inputs[0], *inputs[] = {x, peaks};
    const uint32_t axes = UINT32_C(1) << j->task->softmax.axis;
    vn_task task = {inputs, 1, .output = peaks, .reduce = {VN_MAP_maximum, j->lane, axes}};
    VN_TRY(vn_cpu_reduce(&task, err));
    task = (vn_task){inputs, 2, .output = totals, .sum_around = {VN_MAP_exp, axes}};
    VN_TRY(vn_cpu_sum_around(&task, err));
    if (j->task->softmax.logarithm)
        apply(j, VN_MAP_log, totals->data, totals->data, NULL, totals->size);
    vn_reader_open(&j->peaks, peaks, &x->shape, VN_ALL_AXES, j->lane);
    vn_reader_open(&j->totals, totals, &x->shape, VN_ALL_AXES, j->lane);
    vn_host_parallel(vn_cpu_workers(x->size, x->size * 16), x->size, normalise, j);
    return VN_OK;
}

vn_status vn_cpu_softmax(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const int axis = task->softmax.axis;
    const vn_dtype lane = task->softmax.compute_dtype;
    job j = {task, vn_cpu_loops.map[lane], lane, (int64_t)vn_dtype_size(lane),
             .length = x->shape.sides[axis]};
    vn_reader_open(&j.x, x, &x->shape, VN_ALL_AXES, j.lane);
    if (task->output->strides[axis] == 1 && j.length >= SHORTEST && j.length <= MOST_LEAVES * LEAF)
        return in_one_pass(&j, err);

    vn_shape kept = x->shape;
    kept.sides[axis] = 1;
    vn_tensor *peaks = NULL, *totals = NULL;
    vn_status status = vn_tensor_new(&vn_cpu_device, j.lane, &kept, &peaks, err);
    if (status == VN_OK) status = vn_tensor_new(&vn_cpu_device, j.lane, &kept, &totals, err);
    if (status == VN_OK) status = in_three_passes(&j, peaks, totals, err);
    vn_tensor_release(totals);
    vn_tensor_release(peaks);
    return status;
}

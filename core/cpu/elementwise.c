/* Drives the elementwise loops: reads a chunk of each operand, applies the loop, writes the chunk.
 */
#include "ops/elementwise.h"

#include "cpu/reader.h"

enum { MAX_OPERANDS = 3 };

typedef struct job {
    int operands;
    vn_reader readers[MAX_OPERANDS];
    vn_map_loop loop;    /* NULL when the one operand is the result */
    vn_cast_loop narrow; /* from the loop's result to the output, or NULL */
    const vn_tensor *out;
    int64_t chunk; /* in elements */
    bool streams;
} job;

static void run_chunks(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    _Alignas(64) char buffers[MAX_OPERANDS][VN_CHUNK_BYTES], wide[VN_CHUNK_BYTES],
        staged[VN_CHUNK_BYTES];
    const int64_t size = (int64_t)vn_dtype_size(j->out->dtype);
    const void *in[MAX_OPERANDS] = {0};
    for (int64_t chunk = begin; chunk < end; chunk++) {
        const int64_t start = chunk * j->chunk, count = vn_min(j->chunk, j->out->size - start);
        char *place = j->out->data + start * size, *to = j->streams ? staged : place;
        for (int i = 0; i < j->operands; i++) {
            if (chunk > begin && j->loop && vn_reader_is_constant(&j->readers[i])) continue;
            in[i] = vn_reader_read(&j->readers[i], 0, start, count, j->loop ? buffers[i] : to);
        }
        if (j->loop) j->loop(j->narrow ? wide : to, in, count);
        if (j->narrow) j->narrow(to, wide, count);
        if (j->streams) vn_cpu_loops.move->stream(place, staged, count * size);
    }
    if (j->streams) vn_cpu_loops.move->end_stream();
}

/* Whether reading x in row-major order would take one element from each cache line. */
static bool reads_across(const vn_reader *reader) {
    const vn_layout *layout = &reader->layout;
    const int64_t step = layout->strides[layout->rank - 1];
    if (step > -64 && step < 64) return false;
    for (int axis = 0; axis < layout->rank - 1; axis++) {
        if (layout->strides[axis] == reader->stored_size) return true;
    }
    return false;
}

/* `dtypes` are those that the operands are read in, and `widest` the largest size on the way. */
static void run(job *j, const vn_task *task, const vn_dtype *dtypes, size_t widest) {
    const vn_tensor *out = task->output;
    j->out = out;
    j->operands = (int)task->input_count;
    j->chunk = VN_CHUNK_BYTES >> vn_size_class((int64_t)widest);
    j->streams = vn_cpu_streams(out);
    bool output_is_free = out->size > j->chunk;
    for (int i = 0; i < j->operands; i++) {
        const vn_tensor *x = task->inputs[i];
        vn_reader_open(&j->readers[i], x, &out->shape, VN_ALL_AXES, dtypes[i]);
        if (output_is_free && x->dtype == out->dtype && reads_across(&j->readers[i])) {
            /* A tiled copy into the output, then the op in place, needs no temporary. */
            vn_cpu_copy(out, x);
            vn_reader_open(&j->readers[i], out, &out->shape, VN_ALL_AXES, dtypes[i]);
            output_is_free = j->streams = false;
        }
    }
    const int64_t chunks = vn_pieces(out->size, j->chunk);
    const int64_t bytes = out->size * (int64_t)widest * (j->operands > 1 ? 2 : 1);
    vn_cpu_parallel(vn_cpu_workers(chunks, bytes), chunks, run_chunks, j);
}

vn_status vn_cpu_map(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_dtype lane = vn_dtype_arithmetic(task->operand_dtype);
    const vn_dtype result = vn_map_result_dtype(task->map, lane), stored = task->output->dtype;
    job j;
    j.loop = vn_cpu_loops.map[lane][task->map];
    j.narrow = result == stored ? NULL : vn_cpu_loops.cast[result][stored];
    const size_t lane_size = vn_dtype_size(lane), result_size = vn_dtype_size(result);
    run(&j, task, (vn_dtype[MAX_OPERANDS]){lane, lane, lane},
        lane_size > result_size ? lane_size : result_size);
    return VN_OK;
}

vn_status vn_cpu_where(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_dtype dtype = task->output->dtype;
    job j;
    j.loop = vn_cpu_loops.move->where[vn_size_class((int64_t)vn_dtype_size(dtype))];
    j.narrow = NULL;
    run(&j, task, (vn_dtype[MAX_OPERANDS]){VN_BOOL, dtype, dtype}, vn_dtype_size(dtype));
    return VN_OK;
}

vn_status vn_cpu_cast(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_dtype dtype = task->output->dtype;
    if (task->inputs[0]->dtype == dtype) {
        vn_cpu_copy(task->output, task->inputs[0]);
        return VN_OK;
    }
    job j;
    j.loop = NULL;
    j.narrow = NULL;
    run(&j, task, (vn_dtype[MAX_OPERANDS]){dtype}, vn_dtype_size(dtype));
    return VN_OK;
}

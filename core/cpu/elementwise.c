/* Drives the elementwise loops: reads a chunk of each operand, applies the loop, writes the chunk.
 */
#include <stdlib.h>
#include <string.h>

#include "cpu/reader.h"
#include "cpu/transpose.h"

enum {
    MAX_OPERANDS = 3,
    LARGE_BYTES = 48 << 20, /* of all operands and the output, which no cache then holds */
    TILE_WIDTH = 256,
    TILE_DEPTH = 256 /* bytes */,
    SHORTEST_TILED = 16
};

/* The output as matrices whose columns are its last axis. */
typedef struct tiling {
    int64_t rows, columns, row_step; /* in elements */
    int64_t height, width;           /* of a full tile */
    int64_t down, strips;            /* how many tiles cover a matrix */
    bool gathers[MAX_OPERANDS];
} tiling;

typedef struct job {
    int operands;
    vn_reader readers[MAX_OPERANDS];
    vn_map_loop loop;    /* NULL when the one operand is the result */
    vn_cast_loop narrow; /* from the loop's result to the output, or NULL */
    const vn_tensor *out;
    int64_t chunk, row;         /* in elements; no chunk crosses the end of a row */
    bool repeats[MAX_OPERANDS]; /* the operand is the same in each chunk of a row */
    bool is_slow;               /* the loop takes longer than memory does */
    bool streams, is_large;
    tiling tiling;
} job;

/* A worker's room for one chunk. */
typedef struct workspace {
    _Alignas(64) char buffers[MAX_OPERANDS][VN_CHUNK_BYTES];
    char wide[VN_CHUNK_BYTES], staged[VN_CHUNK_BYTES];
    const void *in[MAX_OPERANDS];
    int64_t kept[MAX_OPERANDS]; /* elements of such an operand that an earlier chunk left in `in` */
} workspace;

/* `gathered` is NULL, or holds for some operands the chunk's elements as they are stored. */
static inline void run_chunk(const job *j, workspace *w, int64_t start, int64_t count,
                             const char *const *gathered) {
    const int64_t size = (int64_t)vn_dtype_size(j->out->dtype);
    char *target = j->out->data + start * size, *to = j->streams ? w->staged : target;
    for (int i = 0; i < j->operands; i++) {
        const vn_reader *reader = &j->readers[i];
        char *buffer = j->loop ? w->buffers[i] : to;
        if (gathered && gathered[i]) {
            if (reader->cast) reader->cast(buffer, gathered[i], count);
            w->in[i] = reader->cast ? buffer : gathered[i];
        } else if (w->kept[i] < count) {
            w->in[i] = vn_reader_read(reader, 0, start, count, buffer);
            if (j->repeats[i]) w->kept[i] = count;
        }
    }
    if (j->loop) j->loop(j->narrow ? w->wide : to, w->in, count);
    if (j->narrow) j->narrow(to, w->wide, count);
    if (j->streams) vn_cpu_loops.move->stream(target, w->staged, count * size);
}

static void run_chunks(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    workspace w;
    memset(w.kept, 0, sizeof w.kept);
    const int64_t in_row = vn_pieces(j->row, j->chunk);
    int64_t column = begin % in_row * j->chunk, start = begin / in_row * j->row + column;
    for (int64_t chunk = begin; chunk < end; chunk++) {
        const int64_t count = vn_min(j->chunk, j->row - column);
        for (int i = 0; j->is_large && i < j->operands; i++)
            vn_reader_prefetch(&j->readers[i], start, count);
        run_chunk(j, &w, start, count, NULL);
        start += count;
        column += count;
        if (column < j->row) continue;
        column = 0;
        for (int i = 0; i < j->operands; i++) {
            if (!vn_reader_is_constant(&j->readers[i])) w.kept[i] = 0;
        }
    }
    if (j->streams) vn_cpu_loops.move->end_stream();
}

/* An operand that lies across is transposed into the cache, and each row of the tile is then a
 * chunk. `start` is the position of its first element. */
static void run_tile(const job *j, workspace *w, char room[][TILE_WIDTH * TILE_DEPTH],
                     int64_t start, int64_t height, int64_t width) {
    const tiling *t = &j->tiling;
    int64_t columns[MAX_OPERANDS][TILE_WIDTH];
    vn_tile tiles[MAX_OPERANDS] = {0};
    for (int i = 0; i < j->operands; i++) {
        if (!t->gathers[i]) continue;
        const vn_reader *r = &j->readers[i];
        const int64_t step = r->layout.strides[r->layout.rank - 1];
        for (int64_t k = 0; k < width; k++) columns[i][k] = k * step;
        const char *from = r->data + vn_layout_offset(&r->layout, start);
        tiles[i] = (vn_tile){room[i], from, columns[i], width * r->stored_size, height, width};
        vn_cpu_loops.move->tile[vn_size_class(r->stored_size)](&tiles[i]);
    }
    for (int64_t row = 0; row < height; row++, start += t->row_step) {
        const char *gathered[MAX_OPERANDS] = {0};
        for (int i = 0; i < j->operands; i++) {
            const vn_reader *r = &j->readers[i];
            if (t->gathers[i]) {
                gathered[i] = room[i] + row * tiles[i].to_row;
                vn_tile_prefetch(&tiles[i], r->stored_size, row, height * r->stored_size);
            } else if (r->layout.rank == 1 && r->layout.strides[0] == r->stored_size) {
                vn_prefetch(r->data, (start + 2 * t->row_step) * r->stored_size,
                            width * r->stored_size);
            }
        }
        run_chunk(j, w, start, width, gathered);
    }
}

/* Goes down one strip of columns after another. */
static void run_tiles(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const tiling *t = &j->tiling;
    const int64_t abreast = t->row_step / t->columns; /* matrices whose rows interleave */
    workspace w;
    memset(w.kept, 0, sizeof w.kept);
    _Alignas(64) char room[MAX_OPERANDS][TILE_WIDTH * TILE_DEPTH];
    for (int64_t item = begin; item < end; item++) {
        const int64_t strip = item / t->down, matrix = strip / t->strips;
        const int64_t row = item % t->down * t->height, column = strip % t->strips * t->width;
        const int64_t corner =
            matrix / abreast * t->rows * t->row_step + matrix % abreast * t->columns;
        run_tile(j, &w, room, corner + row * t->row_step + column, vn_min(t->height, t->rows - row),
                 vn_min(t->width, t->columns - column));
    }
    if (j->streams) vn_cpu_loops.move->end_stream();
}

/* The axis of its layout along which an operand is consecutive, if reading it in row-major order
 * would take one element from each cache line. Otherwise -1. */
static int across_axis(const vn_reader *reader) {
    const vn_layout *layout = &reader->layout;
    if (llabs(layout->strides[layout->rank - 1]) < VN_CACHE_LINE) return -1;
    for (int axis = 0; axis < layout->rank - 1; axis++) {
        if (layout->strides[axis] == reader->stored_size) return axis;
    }
    return -1;
}

/* The tiles suit the first operand that lies across, and serve the others that lie as it does. */
static bool choose_tiles(job *j) {
    tiling *t = &j->tiling;
    *t = (tiling){.height = TILE_DEPTH};
    for (int i = 0; i < j->operands; i++) {
        const vn_layout *layout = &j->readers[i].layout;
        const int axis = across_axis(&j->readers[i]);
        const int64_t columns = layout->sides[layout->rank - 1];
        if (axis < 0 || columns < SHORTEST_TILED) continue;
        int64_t step = 1;
        for (int after = axis + 1; after < layout->rank; after++) step *= layout->sides[after];
        if (t->rows &&
            (t->rows != layout->sides[axis] || t->columns != columns || t->row_step != step))
            continue;
        t->rows = layout->sides[axis];
        t->columns = columns;
        t->row_step = step;
        t->height = vn_min(t->height, TILE_DEPTH / j->readers[i].stored_size);
        t->gathers[i] = true;
    }
    if (!t->rows) return false;
    t->width = vn_min(TILE_WIDTH, j->chunk);
    t->down = vn_pieces(t->rows, t->height);
    t->strips = vn_pieces(t->columns, t->width);
    return true;
}

/* Chunks that keep to the operands' rows need no gathering. That pays if the rows are long, and do
 * not leave parts of cache lines to be streamed. */
static void choose_rows(job *j) {
    int64_t row = j->out->size;
    for (int i = 0; i < j->operands; i++)
        row = vn_min(row, j->readers[i].layout.sides[j->readers[i].layout.rank - 1]);
    const int64_t bytes = row * (int64_t)vn_dtype_size(j->out->dtype);
    if (row < j->chunk / 4 || (j->streams && bytes % VN_CACHE_LINE)) return;
    j->row = row;
    for (int i = 0; i < j->operands; i++)
        j->repeats[i] = j->loop && j->readers[i].layout.strides[j->readers[i].layout.rank - 1] == 0;
}

/* Operands that repeat one short row are read once, if chunks are a whole number of rows. */
static void choose_period(job *j) {
    int64_t period = 0;
    for (int i = 0; i < j->operands && j->loop; i++) {
        const vn_layout *layout = &j->readers[i].layout;
        if (layout->rank != 2 || layout->strides[0] != 0) continue;
        const int64_t unit = layout->sides[1] * (j->streams ? VN_CACHE_LINE : 1);
        if (!period && unit <= j->chunk) period = j->chunk = j->chunk / unit * unit;
        j->repeats[i] = period && period % layout->sides[1] == 0;
    }
}

/* `dtypes` are those that the operands are read in, and `widest` the largest size on the way. */
static void run(job *j, const vn_task *task, const vn_dtype *dtypes, size_t widest) {
    const vn_tensor *out = task->output;
    j->out = out;
    j->operands = (int)task->input_count;
    j->chunk = VN_CHUNK_BYTES >> vn_size_class((int64_t)widest);
    j->row = out->size;
    int64_t traffic = out->size * (int64_t)vn_dtype_size(out->dtype);
    for (int i = 0; i < j->operands; i++) {
        vn_reader_open(&j->readers[i], task->inputs[i], &out->shape, VN_ALL_AXES, dtypes[i]);
        j->repeats[i] = j->loop && vn_reader_is_constant(&j->readers[i]);
        traffic += task->inputs[i]->size * j->readers[i].stored_size;
    }
    /* Ordinary stores go on behind a slow loop, but a burst of streamed ones would hold it up. */
    j->is_large = !j->is_slow && (traffic >= LARGE_BYTES || vn_cpu_streams(out));
    j->streams = j->is_large;
    const int64_t bytes = out->size * (int64_t)widest * (j->operands > 1 ? 2 : 1);
    if (out->size > j->chunk && choose_tiles(j)) {
        const tiling *t = &j->tiling;
        const int64_t tiles = out->size / (t->rows * t->columns) * t->down * t->strips;
        j->streams = vn_cpu_streams(out);
        vn_host_parallel(vn_cpu_workers(tiles, bytes), tiles, run_tiles, j);
        return;
    }
    /* Out of cache, short chunks keep reads and writes in flight together. */
    if (j->is_large) j->chunk /= 4;
    choose_rows(j);
    if (j->row == out->size) choose_period(j);
    const int64_t chunks = out->size / j->row * vn_pieces(j->row, j->chunk);
    vn_host_parallel(vn_cpu_workers(chunks, bytes), chunks, run_chunks, j);
}

/* The ops that have vector kernels. */
static const bool IS_SLOW[VN_MAP_COUNT] = {
#define VN_OWN32(name, ...) [VN_MAP_##name] = true,
#define VN_SLEEF32 VN_OWN32
#include "cpu/loops/vector.def"
};

/* One chunk of operands that the loop can take as they lie. Setting up readers would cost more. */
static bool run_plainly(const vn_task *task, vn_map_loop loop, vn_dtype lane) {
    const vn_tensor *out = task->output;
    if (out->size > VN_CHUNK_BYTES) return false;
    const void *in[MAX_OPERANDS];
    for (int64_t i = 0; i < task->input_count; i++) {
        const vn_tensor *x = task->inputs[i];
        if (x->dtype != lane || x->size != out->size || !vn_tensor_is_dense(x)) return false;
        in[i] = x->data;
    }
    loop(out->data, in, out->size);
    return true;
}

static bool is_real_square(const vn_task *task) {
    if (task->map.id != VN_MAP_pow || vn_dtype_kind(task->map.operand_dtype) != VN_KIND_REAL)
        return false;
    const vn_tensor *y = task->inputs[1];
    return y->size == 1 && vn_dtype_kind(y->dtype) == VN_KIND_REAL &&
           vn_scalar_load(y->dtype, y->data).re == 2;
}

vn_status vn_cpu_map(const vn_task *task, vn_error *err) {
    if (is_real_square(task)) {
        return vn_cpu_map(&(vn_task){task->inputs, 1, .output = task->output,
                                     .map = {VN_MAP_square, task->map.operand_dtype}},
                          err);
    }
    const vn_map_loop *own = vn_cpu_loops.map[task->map.operand_dtype];
    const vn_dtype lane = own && own[task->map.id] ? task->map.operand_dtype
                                                   : vn_dtype_arithmetic(task->map.operand_dtype);
    const vn_dtype result = vn_map_result_dtype(task->map.id, lane), stored = task->output->dtype;
    job j;
    j.loop = vn_cpu_loops.map[lane][task->map.id];
    if (result == stored && run_plainly(task, j.loop, lane)) return VN_OK;
    j.is_slow = IS_SLOW[task->map.id];
    j.narrow = result == stored ? NULL : vn_cpu_loops.cast[result][stored];
    const size_t lane_size = vn_dtype_size(lane), result_size = vn_dtype_size(result);
    run(&j, task, (vn_dtype[MAX_OPERANDS]){lane, lane, lane},
        lane_size > result_size ? lane_size : result_size);
    return VN_OK;
}

vn_status vn_cpu_activate(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_activation function = task->activate.function;
    const vn_dtype stored = task->output->dtype, lane = vn_dtype_arithmetic(stored);
    job j = {.loop = vn_cpu_loops.activation[function][lane == VN_FLOAT64],
             .narrow = lane == stored ? NULL : vn_cpu_loops.cast[lane][stored],
             .is_slow = function == VN_GELU || function == VN_GELU_BY_TANH || function == VN_SILU};
    run(&j, task, (vn_dtype[MAX_OPERANDS]){lane, lane, lane}, vn_dtype_size(lane));
    return VN_OK;
}

vn_status vn_cpu_where(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_dtype dtype = task->output->dtype;
    job j = {.loop = vn_cpu_loops.move->where[vn_size_class((int64_t)vn_dtype_size(dtype))]};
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
    job j = {0};
    run(&j, task, (vn_dtype[MAX_OPERANDS]){dtype}, vn_dtype_size(dtype));
    return VN_OK;
}

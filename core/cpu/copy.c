/* Copies between any two layouts. Two axes are cut into tiles: the destination's innermost, and the
 * one along which the source lies closest together. Transposes go on to transpose.c. */
#include <stdlib.h>

#include "cpu/transpose.h"

enum {
    TILE_BYTES = 32 << 10,
    TILE_ROW_BYTES = 512, /* of the destination, when the source is read across */
    SHORTEST_STREAMED = 256,
};

typedef struct job {
    vn_block whole;                   /* the two tiled axes */
    vn_layout to_batch, from_batch;   /* the other axes */
    int64_t size;                     /* of an element */
    int64_t tile_rows, tile_columns;  /* the sides of a full tile */
    int64_t tiles_down, tiles_across; /* how many there are in one batch */
    vn_block_loop loop;
    bool streams;
} job;

static void stream_tile(const job *j, const vn_block *tile) {
    const int64_t row_bytes = tile->columns * j->size;
    _Alignas(64) char staged[TILE_BYTES];
    const char *from = tile->from;
    int64_t from_row = tile->from_row;
    if (tile->from_column != j->size || row_bytes < SHORTEST_STREAMED) {
        vn_block staging = *tile;
        staging.to = staged;
        staging.to_row = row_bytes;
        j->loop(&staging);
        from = staged;
        from_row = row_bytes;
    }
    if (from_row == row_bytes && tile->to_row == row_bytes) {
        vn_cpu_loops.move->stream(tile->to, from, tile->rows * row_bytes);
        return;
    }
    for (int64_t row = 0; row < tile->rows; row++) {
        vn_cpu_loops.move->stream(tile->to + row * tile->to_row, from + row * from_row, row_bytes);
    }
}

static void run_tiles(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_block *whole = &j->whole;
    const int64_t per_batch = j->tiles_down * j->tiles_across;
    vn_cursor to, from;
    vn_cursor_seek(&to, &j->to_batch, begin / per_batch);
    vn_cursor_seek(&from, &j->from_batch, begin / per_batch);
    /* Tiles go down first, which follows the source's memory. */
    int64_t row = begin % j->tiles_down * j->tile_rows;
    int64_t column = begin % per_batch / j->tiles_down * j->tile_columns;
    vn_block tile = *whole;
    for (int64_t item = begin; item < end; item++) {
        tile.to = whole->to + to.offset + row * whole->to_row + column * whole->to_column;
        tile.from = whole->from + from.offset + row * whole->from_row + column * whole->from_column;
        tile.rows = vn_min(j->tile_rows, whole->rows - row);
        tile.columns = vn_min(j->tile_columns, whole->columns - column);
        if (j->streams) {
            stream_tile(j, &tile);
        } else {
            j->loop(&tile);
        }
        row += j->tile_rows;
        if (row < whole->rows) continue;
        row = 0;
        column += j->tile_columns;
        if (column < whole->columns) continue;
        column = 0;
        vn_cursor_advance(&to, &j->to_batch, j->to_batch.rank - 1, 1);
        vn_cursor_advance(&from, &j->from_batch, j->from_batch.rank - 1, 1);
    }
    if (j->streams) vn_cpu_loops.move->end_stream();
}

/* Moves one axis out of the batch. An axis of -1 stands for a side of 1. */
static void take_axis(job *j, int axis, int64_t *side, int64_t *to_step, int64_t *from_step) {
    *side = axis < 0 ? 1 : j->to_batch.sides[axis];
    *to_step = axis < 0 ? j->size : j->to_batch.strides[axis];
    *from_step = axis < 0 ? j->size : j->from_batch.strides[axis];
    if (axis < 0) return;
    vn_layout_remove_axis(&j->to_batch, axis);
    vn_layout_remove_axis(&j->from_batch, axis);
}

/* A short run that stays together moves as one element. */
static void widen_element(job *j) {
    const int last = j->to_batch.rank - 1;
    const int64_t run = j->to_batch.sides[last] * j->size;
    if (j->to_batch.strides[last] != j->size || j->from_batch.strides[last] != j->size) return;
    if (last == 0 || run > 16 || run & (run - 1)) return;
    j->size = run;
    j->to_batch.rank = j->from_batch.rank = last;
}

/* Returns whether the source is read across the columns rather than along them. */
static bool choose_axes(job *j) {
    vn_block *b = &j->whole;
    take_axis(j, j->to_batch.rank - 1, &b->columns, &b->to_column, &b->from_column);
    int rows_axis = j->to_batch.rank - 1;
    int64_t closest = llabs(b->from_column);
    for (int axis = 0; axis < j->from_batch.rank; axis++) {
        const int64_t step = llabs(j->from_batch.strides[axis]);
        if (step == 0 || step >= closest) continue;
        closest = step;
        rows_axis = axis;
    }
    take_axis(j, rows_axis, &b->rows, &b->to_row, &b->from_row);
    return closest < llabs(b->from_column);
}

void vn_cpu_copy(const vn_tensor *to, const vn_tensor *from) {
    job j;
    vn_block *b = &j.whole;
    b->to = to->data;
    b->from = from->data;
    j.size = (int64_t)vn_dtype_size(to->dtype);
    const int64_t bytes = to->size * j.size;
    vn_layout_pair(to, from, &j.to_batch, &j.from_batch);
    widen_element(&j);
    if (vn_cpu_try_transpose(to, &j.to_batch, from->data, &j.from_batch, j.size)) return;
    const bool across = choose_axes(&j);

    const int size_class = vn_size_class(j.size);
    const int64_t area = TILE_BYTES >> size_class;
    const int64_t widest = across ? vn_max(TILE_ROW_BYTES >> size_class, area / b->rows) : area;
    j.tile_columns = vn_min(b->columns, widest);
    j.tile_rows = vn_min(b->rows, area / j.tile_columns);
    j.tiles_down = vn_pieces(b->rows, j.tile_rows);
    j.tiles_across = vn_pieces(b->columns, j.tile_columns);

    j.loop = vn_cpu_loops.move->copy[size_class];
    const int64_t row_bytes = j.tile_columns * j.size;
    const int64_t run = b->to_row == row_bytes ? row_bytes * j.tile_rows : row_bytes;
    const bool small_tiles = row_bytes * j.tile_rows < VN_CHUNK_BYTES;
    j.streams =
        vn_cpu_streams(to) && b->to_column == j.size && run >= SHORTEST_STREAMED && !small_tiles;

    const int64_t tiles = vn_layout_size(&j.to_batch) * j.tiles_down * j.tiles_across;
    vn_host_parallel(vn_cpu_workers(tiles, bytes), tiles, run_tiles, &j);
}

vn_status vn_cpu_transpose(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    vn_tensor *out = task->output;
    vn_tensor view = {
        .storage = x->storage, .data = x->data, .dtype = x->dtype, .shape = out->shape};
    for (int axis = 0; axis < out->shape.rank; axis++) {
        view.strides[axis] = x->strides[task->transpose.permutation[axis]];
    }
    vn_cpu_copy(out, &view);
    if (!task->transpose.conjugate) return VN_OK;
    const vn_task in_place = {
        .inputs = &out,
        .input_count = 1,
        .output = out,
        .map = {VN_MAP_conj, out->dtype},
    };
    return vn_cpu_map(&in_place, err);
}

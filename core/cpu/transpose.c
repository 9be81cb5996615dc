/* Any permutation as a batch of matrix transposes. The matrix's rows are a group of axes that is
 * consecutive in the source, and its columns a group that is consecutive in the destination, so
 * short axes join up into long runs on both sides.
 *
 * Tiles move down a strip of columns. Each is transposed into the cache and written from there,
 * while the next is prefetched, so that reading and writing overlap as they do in a copy. Tall
 * strips of a large result skip the cache altogether. */
#include "cpu/transpose.h"

#include <string.h>

enum {
    TILE_BYTES = 32 << 10,
    STAGE_BYTES = TILE_BYTES + TILE_BYTES / 4, /* with a tile's overlap, or the bytes before it */
    WIDTH = 128,                               /* of a strip, in elements; twice this for bytes */
    LOW_WIDTH = 512,                           /* where the columns are shorter than a cache line */
    LOW_BYTES = 6 << 10, /* of such a tile, which then stays in the first cache with its source */
    STRIP_WIDTH = 16,    /* when it is streamed from the registers, in elements */
    STRIP_AHEAD = 256,   /* bytes */
    PAGE = 4096,
    LONG_RUN = 512,   /* a group of this many bytes needs no more axes */
    FEW_STREAMS = 16, /* the processor prefetches fewer than this by itself */
};

typedef struct job {
    char *to;
    const char *from;
    int64_t size;                   /* of an element */
    vn_layout rows, columns;        /* where each row lies in `to`, and each column in `from` */
    vn_layout to_batch, from_batch; /* the other axes */
    int64_t row_count, column_count;
    int64_t height, width, overlap; /* of a full tile */
    int64_t tiles_down, strips;
    int64_t next_tile; /* how far on it usually lies in the source */
    bool streams, direct, whole_rows;
    vn_tile_loop stream_tile; /* NULL unless whole strips are streamed from the registers */
} job;

/* Consecutive bytes of the destination that wait in the cache until there are enough to write. */
typedef struct stage {
    _Alignas(VN_CACHE_LINE) char bytes[STAGE_BYTES];
    char *to;
    int64_t used;
} stage;

static void put(const job *j, char *to, const char *from, int64_t bytes) {
    if (j->streams) {
        vn_cpu_loops.move->stream(to, from, bytes);
    } else {
        memcpy(to, from, (size_t)bytes);
    }
}

static int64_t to_line_end(const char *at) { return (int64_t)(-(uintptr_t)at % VN_CACHE_LINE); }

static void flush(const job *j, stage *s) {
    if (s->used) put(j, s->to, s->bytes, s->used);
    s->used = 0;
}

/* For a tile whose rows follow one another in the destination. */
static void append_tile(const job *j, stage *s, vn_tile *tile, char *to) {
    if (s->used && to != s->to + s->used) flush(j, s);
    if (!s->used) s->to = to;
    tile->to = s->bytes + s->used;
    if (j->streams && tile->is_packed) vn_prefetch_run(tile->from, 0, tile->height * tile->to_row);
    vn_cpu_loops.move->tile[vn_size_class(j->size)](tile);
    s->used += tile->height * tile->to_row;
    if (s->used < VN_CHUNK_BYTES) return;
    const int64_t rest = (int64_t)((uintptr_t)(s->to + s->used) % VN_CACHE_LINE);
    put(j, s->to, s->bytes, s->used - rest);
    memcpy(s->bytes, s->bytes + s->used - rest, (size_t)rest);
    s->to += s->used - rest;
    s->used = rest;
}

/* Writing part of a cache line would cost a read of the rest. So where strips overlap, each row
 * passes from one to the next at the end of a line. */
static void scatter_tile(const job *j, stage *s, vn_tile *tile, char *to, int64_t row,
                         int64_t column) {
    tile->to = s->bytes;
    vn_cpu_loops.move->tile[vn_size_class(j->size)](tile);
    vn_cursor cursor;
    vn_cursor_seek(&cursor, &j->rows, row);
    for (int64_t i = 0; i < tile->height; i++) {
        if (j->next_tile) vn_tile_prefetch(tile, j->size, i, j->next_tile);
        char *target = to + cursor.offset;
        const int64_t skew = j->overlap ? to_line_end(target) : 0, first = column ? skew : 0;
        const int64_t end = vn_min(j->width * j->size + skew, tile->to_row);
        if (first < end) put(j, target + first, s->bytes + i * tile->to_row + first, end - first);
        vn_cursor_advance(&cursor, &j->rows, j->rows.rank - 1, 1);
    }
}

/* The ends of the rows, which are not whole lines, are stored in the ordinary way. */
static void stream_strip(const job *j, vn_tile tile, char *to, int64_t column) {
    const int64_t line = VN_CACHE_LINE / j->size, all = tile.width;
    const vn_tile_loop plain = vn_cpu_loops.move->tile[vn_size_class(j->size)];
    tile.to = to;
    tile.to_row = j->rows.strides[0];
    tile.ahead = STRIP_AHEAD;
    tile.is_packed = false;
    if (column == 0 && j->overlap) {
        tile.width = vn_min(line, all);
        plain(&tile);
    }
    tile.width = vn_max(all - j->overlap, 0) / line * line;
    if (tile.width) j->stream_tile(&tile);
    if (tile.width == j->width || tile.width == all) return;
    tile.to += tile.width * j->size;
    tile.columns += tile.width;
    tile.width = all - tile.width;
    plain(&tile);
}

static void list_columns(const job *j, int64_t first, int64_t count, int64_t *offsets) {
    const int last = j->columns.rank - 1;
    vn_cursor cursor;
    vn_cursor_seek(&cursor, &j->columns, first);
    for (int64_t i = 0; i < count;) {
        const int64_t run = vn_min(count - i, j->columns.sides[last] - cursor.index[last]);
        for (int64_t k = 0; k < run; k++)
            offsets[i++] = cursor.offset + k * j->columns.strides[last];
        vn_cursor_advance(&cursor, &j->columns, last, run);
    }
}

static void run_tiles(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const int64_t per_batch = j->tiles_down * j->strips;
    vn_cursor to, from;
    vn_cursor_seek(&to, &j->to_batch, begin / per_batch);
    vn_cursor_seek(&from, &j->from_batch, begin / per_batch);
    int64_t row = begin % j->tiles_down * j->height,
            column = begin % per_batch / j->tiles_down * j->width;
    int64_t offsets[LOW_WIDTH + VN_CACHE_LINE], listed = -1;
    stage s;
    s.used = 0;
    vn_tile tile = {.columns = offsets,
                    .is_packed = j->columns.rank == 1 && j->tiles_down == 1 &&
                                 j->columns.strides[0] == j->row_count * j->size,
                    .ahead = j->whole_rows && j->width >= FEW_STREAMS ? j->next_tile : 0};
    for (int64_t item = begin; item < end; item++) {
        tile.height = vn_min(j->height, j->row_count - row);
        tile.width = vn_min(j->width + j->overlap, j->column_count - column);
        tile.to_row = j->direct ? j->rows.strides[0] : tile.width * j->size;
        tile.from = j->from + from.offset + row * j->size;
        if (listed != column) list_columns(j, listed = column, tile.width, offsets);
        char *corner = j->to + to.offset + column * j->size;
        if (j->stream_tile) {
            stream_strip(j, tile, corner, column);
        } else if (j->direct) {
            tile.to = corner + row * tile.to_row;
            vn_cpu_loops.move->tile[vn_size_class(j->size)](&tile);
        } else if (j->whole_rows) {
            append_tile(j, &s, &tile, corner + row * tile.to_row);
        } else {
            scatter_tile(j, &s, &tile, corner, row, column);
        }
        row += j->height;
        if (row < j->row_count) continue;
        row = 0;
        column += j->width;
        if (column < j->column_count) continue;
        column = 0;
        vn_cursor_advance(&to, &j->to_batch, j->to_batch.rank - 1, 1);
        vn_cursor_advance(&from, &j->from_batch, j->from_batch.rank - 1, 1);
    }
    flush(j, &s);
    if (j->streams) vn_cpu_loops.move->end_stream();
}

/* Moves the batch's axis that continues the rows, or the columns, to the front of that group. */
static bool extend(job *j, bool rows) {
    vn_layout *group = rows ? &j->rows : &j->columns;
    int64_t *count = rows ? &j->row_count : &j->column_count;
    const vn_layout *along = rows ? &j->from_batch : &j->to_batch;
    const vn_layout *other = rows ? &j->to_batch : &j->from_batch;
    if (*count * j->size >= LONG_RUN) return false;
    for (int axis = 0; axis < along->rank; axis++) {
        if (along->strides[axis] != *count * j->size) continue;
        for (int i = group->rank++; i > 0; i--) {
            group->sides[i] = group->sides[i - 1];
            group->strides[i] = group->strides[i - 1];
        }
        group->sides[0] = other->sides[axis];
        group->strides[0] = other->strides[axis];
        *count *= other->sides[axis];
        vn_layout_remove_axis(&j->to_batch, axis);
        vn_layout_remove_axis(&j->from_batch, axis);
        return true;
    }
    return false;
}

static bool rows_start_on(const job *j, int64_t alignment) {
    uintptr_t bits = (uintptr_t)j->to;
    for (int i = 0; i < j->rows.rank; i++) bits |= (uintptr_t)j->rows.strides[i];
    for (int i = 0; i < j->to_batch.rank; i++) bits |= (uintptr_t)j->to_batch.strides[i];
    return bits % (uintptr_t)alignment == 0;
}

/* Stores to the cache would wait behind the streamed ones, so whole lines are best streamed
 * straight from the registers. Narrow strips keep the columns few enough to prefetch. */
static bool choose_strips(job *j) {
    const vn_move_loops *loops = vn_cpu_loops.move;
    const int64_t line = VN_CACHE_LINE / j->size;
    const bool is_aligned = rows_start_on(j, VN_CACHE_LINE);
    if (!j->streams || j->rows.rank > 1 || j->row_count * j->size < LONG_RUN) return false;
    if (!is_aligned && (j->column_count < 16 * line || !rows_start_on(j, j->size))) return false;
    /* Single lines that lie whole pages apart would all queue at one bank of memory. */
    const int64_t least =
        j->rows.strides[0] % PAGE == 0 ? 2 * (int64_t)VN_CACHE_LINE : loops->strip_bytes;
    const int64_t width = is_aligned ? vn_max(STRIP_WIDTH, least / j->size)
                                     : loops->skewed_width[vn_size_class(j->size)];
    if (width == 0) return false;
    const int64_t strips = vn_pieces(j->column_count, width);
    /* A strip goes to one thread, so with few of them the other threads would idle. */
    if (vn_layout_size(&j->to_batch) * strips < 4 * (int64_t)vn_host_threads()) return false;
    j->stream_tile = (is_aligned ? loops->stream_tile : loops->skewed_tile)[vn_size_class(j->size)];
    if (!j->stream_tile) return false;
    j->width = width;
    j->overlap = is_aligned ? 0 : line;
    j->height = j->row_count;
    j->tiles_down = 1;
    j->strips = strips;
    return true;
}

static void choose_tiles(job *j, int64_t bytes) {
    const int64_t line = VN_CACHE_LINE / j->size, area = TILE_BYTES / j->size;
    const int64_t low = vn_min(LOW_BYTES / (j->row_count * j->size) / line * line, LOW_WIDTH);
    const int64_t widest = vn_max(j->row_count < line ? low : 0, j->size == 1 ? 2 * WIDTH : WIDTH);
    j->width = vn_min(j->column_count, widest);
    j->height = vn_min(j->row_count, area / j->width / line * line);
    j->tiles_down = vn_pieces(j->row_count, j->height);
    j->strips = vn_pieces(j->column_count, j->width);
    j->whole_rows = j->rows.rank == 1 && j->rows.strides[0] == j->width * j->size;
    j->direct = j->rows.rank == 1 && !j->streams && (j->whole_rows || bytes <= TILE_BYTES);
    j->overlap = j->streams && j->strips > 1 && !rows_start_on(j, VN_CACHE_LINE) ? line : 0;
    if (j->tiles_down > 1) {
        j->next_tile = j->height * j->size;
    } else if (j->strips > 1 && j->row_count >= line) {
        j->next_tile = j->width * j->columns.strides[j->columns.rank - 1];
    }
}

bool vn_cpu_try_transpose(const vn_tensor *to, const vn_layout *to_layout, const char *from,
                          const vn_layout *from_layout, int64_t size) {
    if (to_layout->rank < 2 || from_layout->strides[from_layout->rank - 1] == size) return false;
    job j = {.to = to->data,
             .from = from,
             .size = size,
             .to_batch = *to_layout,
             .from_batch = *from_layout,
             .row_count = 1,
             .column_count = 1,
             .streams = vn_cpu_streams(to)};
    if (!extend(&j, false) || !extend(&j, true)) return false;
    for (bool more = true; more;) {
        const bool rows_first = j.row_count < j.column_count;
        more = extend(&j, rows_first) || extend(&j, !rows_first);
    }
    const int64_t bytes = vn_layout_size(to_layout) * size;
    if (!choose_strips(&j)) choose_tiles(&j, bytes);
    const int64_t tiles = vn_layout_size(&j.to_batch) * j.tiles_down * j.strips;
    vn_host_parallel(vn_cpu_workers(tiles, bytes), tiles, run_tiles, &j);
    return true;
}

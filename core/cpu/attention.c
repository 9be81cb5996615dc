/* Scaled dot-product attention. A worker takes a block of queries of one head, and keeps their
 * scores in its cache from the first matrix product to the second. */
#include <math.h>
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/loops/folds.h"
#include "cpu/loops/products.h"
#include "tensor/matrices.h"
#include "tensor/pool.h"

enum { QUERY, KEY, VALUE, MASK, OPERANDS };
enum { SCORE_BYTES = 512 << 10, FEWEST_QUERIES = 24, MOST_QUERIES = 96 };

typedef struct job {
    const vn_task *task;
    vn_layout heads[OPERANDS];
    bool is_double;
    int64_t size, block, blocks;    /* of an element; the queries of a block, and a head's blocks */
    int64_t pitch;                  /* between the rows of scores */
    int64_t *key_rows, *value_rows; /* where each row of a head starts */
    char *rooms;
    int64_t room_bytes;
} job;

static const char *row_of(const job *j, int operand, int64_t head, int64_t row) {
    const vn_tensor *x = j->task->inputs[operand];
    return x->data + vn_layout_offset(&j->heads[operand], head) +
           row * x->strides[x->shape.rank - 2] * (int64_t)vn_dtype_size(x->dtype);
}

static int64_t row_step(const vn_tensor *x) { return x->strides[x->shape.rank - 2]; }

static void apply_mask(const job *j, char *scores, int64_t count, const char *mask,
                       const char *hidden) {
    const vn_tensor *x = j->task->inputs[MASK];
    if (x->dtype == VN_BOOL) {
        vn_cpu_loops.move->where[vn_size_class(j->size)](
            scores, (const void *[]){mask, scores, hidden}, count);
    } else {
        vn_cpu_loops.map[x->dtype][VN_MAP_add](scores, (const void *[]){scores, mask}, count);
    }
}

/* The greatest of the scores, or their sum. */
static double reduce(const job *j, vn_map_id map, const char *scores, int64_t count) {
    union {
        float narrow;
        double wide;
    } total;
    vn_fold_for(map, j->task->output->dtype)->lines(&total, scores, 1, count);
    return map == VN_MAP_add || j->is_double ? total.wide : total.narrow;
}

/* Applies one of the loops that take a value for the whole line. */
static void by_scalar(const job *j,
                      void (*const loops[2])(void *, const void *, const void *, int64_t, int64_t),
                      char *line, int64_t count, double value) {
    const float narrow = (float)value;
    loops[j->is_double](line, line, j->is_double ? (const void *)&value : &narrow, 1, count);
}

/* Turns the first `seen` of `count` scores into weights, and the rest into zeros. False if the mask
 * hides every key. */
static bool weigh(const job *j, char *scores, int64_t seen, int64_t count) {
    const double peak = reduce(j, VN_MAP_maximum, scores, seen);
    if (peak == -INFINITY && j->task->input_count > MASK) seen = 0;
    memset(scores + seen * j->size, 0, (size_t)((count - seen) * j->size));
    if (seen == 0) return false;
    by_scalar(j, vn_cpu_loops.fold->subtract, scores, seen, peak);
    vn_cpu_loops.map[j->task->output->dtype][VN_MAP_exp](scores, (const void *[]){scores}, seen);
    by_scalar(j, vn_cpu_loops.fold->divide, scores, seen, reduce(j, VN_MAP_add, scores, seen));
    return true;
}

static void attend(const job *j, int64_t head, int64_t first, char *scores, const char *hidden) {
    const vn_task *task = j->task;
    const vn_tensor *out = task->output;
    const int64_t rows = vn_min(j->block, vn_rows(out) - first), width = vn_columns(out);
    const int64_t pitch = j->pitch, all_keys = vn_columns(task->inputs[KEY]);
    const int64_t keys = task->attention.causal ? vn_min(all_keys, first + rows) : all_keys;
    const vn_tensor *queries = task->inputs[QUERY];
    vn_cpu_loops.product->fused[j->is_double](&(vn_fused_product){
        scores, row_of(j, QUERY, head, first), row_of(j, KEY, head, 0), j->key_rows, rows,
        vn_columns(queries), keys, row_step(queries), pitch});
    bool sees[MOST_QUERIES];
    for (int64_t i = 0; i < rows; i++) {
        char *line = scores + i * pitch * j->size;
        const int64_t seen = task->attention.causal ? vn_min(keys, first + i + 1) : keys;
        if (task->input_count > MASK)
            apply_mask(j, line, seen, row_of(j, MASK, head, first + i), hidden);
        sees[i] = weigh(j, line, seen, keys);
    }
    char *result = out->data + (head * vn_rows(out) + first) * width * j->size;
    vn_cpu_loops.product->fused[j->is_double](&(vn_fused_product){
        result, scores, row_of(j, VALUE, head, 0), j->value_rows, rows, keys, width, pitch, width});
    for (int64_t i = 0; i < rows; i++) {
        if (!sees[i]) memset(result + i * width * j->size, 0, (size_t)(width * j->size));
    }
}

static void run_blocks(const void *context, int64_t begin, int64_t end, int worker) {
    const job *j = context;
    const int64_t keys = vn_columns(j->task->inputs[KEY]);
    char *scores = j->rooms + worker * j->room_bytes,
         *hidden = scores + j->block * j->pitch * j->size;
    for (int64_t i = 0; j->task->input_count > MASK && i < keys; i++) {
        memcpy(hidden + i * j->size,
               j->is_double ? (void *)&(double){-INFINITY} : &(float){-INFINITY}, (size_t)j->size);
    }
    for (int64_t item = begin; item < end; item++) {
        /* Causal blocks grow along the queries, so they are taken from both ends in turn. */
        const int64_t turn = item % j->blocks,
                      block = turn % 2 ? j->blocks - 1 - turn / 2 : turn / 2;
        attend(j, item / j->blocks, block * j->block, scores, hidden);
    }
}

vn_status vn_cpu_attention(const vn_task *task, vn_error *err) {
    const vn_tensor *out = task->output;
    const int64_t keys = vn_columns(task->inputs[KEY]), queries = vn_rows(out);
    job j = {task, .is_double = out->dtype == VN_FLOAT64, (int64_t)vn_dtype_size(out->dtype)};
    j.block =
        vn_min(vn_min(vn_max(SCORE_BYTES / j.size / keys, FEWEST_QUERIES), MOST_QUERIES), queries);
    j.blocks = vn_pieces(queries, j.block);
    j.pitch = (vn_pieces(keys * j.size, VN_CACHE_LINE) | 1) * VN_CACHE_LINE / j.size;
    j.room_bytes = (j.block + 1) * j.pitch * j.size;
    for (int64_t i = 0; i < task->input_count; i++) {
        const vn_tensor *x = task->inputs[i];
        vn_layout_of(x, &x->shape, (UINT32_C(1) << (x->shape.rank - 2)) - 1, &j.heads[i]);
    }
    const int64_t heads = vn_matrix_count(out), items = heads * j.blocks;
    const int workers = vn_cpu_workers(items, heads * queries * keys * 16);
    const int64_t depth = vn_rows(task->inputs[KEY]);
    const size_t bytes =
        (size_t)(workers * j.room_bytes) + (size_t)(depth + keys) * sizeof(int64_t);
    void *rooms = NULL;
    VN_TRY(vn_pool_allocate(bytes, &rooms, err));
    j.rooms = rooms;
    j.key_rows = (int64_t *)(j.rooms + workers * j.room_bytes);
    j.value_rows = j.key_rows + depth;
    for (int64_t i = 0; i < depth; i++) j.key_rows[i] = i * row_step(task->inputs[KEY]);
    for (int64_t i = 0; i < keys; i++) j.value_rows[i] = i * row_step(task->inputs[VALUE]);
    vn_host_parallel(workers, items, run_blocks, &j);
    vn_pool_release(rooms, bytes);
    return VN_OK;
}

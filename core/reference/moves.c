/* The kernels that take each element from one place and leave it as it is. */
#include "reference/lanes.h"

enum { PIECE = 32 * VN_LANES, MOST_CANDIDATES = 64 };

typedef struct copying {
    vn_planes to, from;
    vn_walk to_walk, from_walk;
} copying;

static int64_t copy_range(const void *context, int64_t begin, int64_t end) {
    const copying *c = context;
    for (int64_t at = begin, count = 0; at < end; at += count) {
        int64_t to_run = 0, from_run = 0;
        const int64_t to = vn_walk_offset(&c->to_walk, at, &to_run);
        const int64_t from = vn_walk_offset(&c->from_walk, at, &from_run);
        count = vn_min(vn_min(to_run, from_run), end - at);
        vn_planes_copy(&c->to, to, vn_walk_step(&c->to_walk), &c->from, from,
                       vn_walk_step(&c->from_walk), count);
    }
    return 0;
}

/* Readies `out` for the elements of x, and gives its planes. It may be a part of an older tensor.
 */
static vn_planes planes_to_hold(const vn_tensor *out, const vn_tensor *x) {
    if (!vn_holds_only_values(x)) {
        vn_planes_expand(out);
    } else if ((size_t)out->size * vn_cell_size(out->dtype) == out->storage->bytes) {
        out->storage->holds_only_values = true;
    }
    return vn_planes_of(out, 0);
}

static void copy(const vn_tensor *out, const vn_tensor *x, vn_walk from_walk) {
    const copying c = {planes_to_hold(out, x), vn_planes_of(x, 0), vn_walk_over(out, &out->shape),
                       from_walk};
    vn_reference_parallel(out->size, PIECE, 1, copy_range, &c);
}

vn_status vn_reference_cast(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const bool is_exact = vn_holds_only_values(x);
    const bool gains_a_part =
        is_exact && vn_dtypes[out->dtype].part == x->dtype && out->dtype != x->dtype;
    if (!gains_a_part && (x->dtype != out->dtype || (task->cast.rounds && !is_exact)))
        return vn_reference_convert(task, err);
    copy(out, x, vn_walk_over(x, &out->shape));
    return VN_OK;
}

vn_status vn_reference_transpose(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    int64_t strides[VN_MAX_RANK];
    for (int axis = 0; axis < out->shape.rank; axis++)
        strides[axis] = x->strides[task->transpose.permutation[axis]];
    copy(out, x, vn_walk_new(&out->shape, strides));
    const vn_planes p = vn_planes_of(out, 0);
    for (int64_t at = 0; task->transpose.conjugate && at < out->size; at++) {
        p.imag[at] = -p.imag[at];
        if (!p.only_values && p.notes[at] & VN_NOTE_HAS_REST) p.imag_rest[at] = -p.imag_rest[at];
    }
    return VN_OK;
}

static inline void move_one(const vn_planes *to, int64_t to_at, const vn_planes *from, int64_t at) {
    to->value[to_at] = from->value[at];
    if (to->imag) to->imag[to_at] = from->imag[at];
    if (to->only_values) return;
    const uint64_t notes = to->notes[to_at] = from->only_values ? 0 : from->notes[at];
    to->below[to_at] = from->only_values ? 0 : from->below[at];
    to->above[to_at] = from->only_values ? 0 : from->above[at];
    if (notes & VN_NOTE_SUM) to->sums[to_at] = from->sums[at];
    if (notes & VN_NOTE_HAS_REST) to->rest[to_at] = from->rest[at];
    if (notes & VN_NOTE_HAS_REST && to->imag) to->imag_rest[to_at] = from->imag_rest[at];
}

vn_status vn_reference_roll(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const vn_planes to = planes_to_hold(out, x), from = vn_planes_of(x, 0);
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, target[VN_MAX_RANK] = {0};
    do {
        for (int axis = 0; axis < rank; axis++)
            target[axis] = (index[axis] + task->roll.shifts[axis]) % out->shape.sides[axis];
        move_one(&to, vn_offset_of(out, target, rank), &from, vn_offset_of(x, index, rank));
    } while (vn_next_index(index, &out->shape));
    vn_reference_count_work(out->size * VN_LANE_WORK);
    return VN_OK;
}

/* The operands of a choice: a gather has two, and a `where` three. */
typedef struct choice {
    const vn_task *task;
    vn_planes output, inputs[3];
    vn_walk walks[3];
} choice;

static choice choice_for(const vn_task *task, bool is_exact) {
    choice c = {task};
    for (int i = 0; i < task->input_count; i++) {
        c.inputs[i] = vn_planes_of(task->inputs[i], 0);
        c.walks[i] = vn_walk_over(task->inputs[i], &task->output->shape);
        is_exact &= c.inputs[i].only_values;
    }
    task->output->storage->holds_only_values = is_exact;
    c.output = vn_planes_of(task->output, 0);
    return c;
}

/* Finds each operand's offset at a position, and returns how far all go on by single steps. */
static int64_t locate(const choice *c, int64_t position, int64_t end, int64_t *offsets) {
    int64_t count = end - position;
    for (int i = 0; i < c->task->input_count; i++) {
        int64_t run = 0;
        offsets[i] = vn_walk_offset(&c->walks[i], position, &run);
        count = vn_min(count, run);
    }
    return count;
}

static inline bool is_certain(const vn_planes *p, int64_t at) {
    return p->only_values || (p->below[at] == 0 && p->above[at] == 0);
}

/* An index that may be one of a few takes any of their elements. */
static vn_cell gathered(const choice *c, int64_t line, vn_cell index) {
    const vn_tensor *x = c->task->inputs[0];
    const int axis = c->task->gather.axis;
    const int64_t step = x->strides[axis];
    vn_cell out = vn_planes_load(&c->inputs[0], line + (int64_t)creall(index.value) * step);
    const long double low = vn_cell_low(index), high = vn_cell_high(index);
    if (!(low >= 0 && high < x->shape.sides[axis] && high - low < MOST_CANDIDATES))
        return vn_cell_unconstrained(out.value);
    for (int64_t i = (int64_t)low; i <= (int64_t)high; i++)
        out = vn_cell_either(out, vn_planes_load(&c->inputs[0], line + i * step), x->dtype);
    out.notes |= VN_NOTE_JUMPED;
    return out;
}

static int64_t gather_range(const void *context, int64_t begin, int64_t end) {
    const choice *c = context;
    const vn_planes to = c->output, from = c->inputs[0], indices = c->inputs[1];
    const int64_t step = c->task->inputs[0]->strides[c->task->gather.axis];
    int64_t offsets[3] = {0}, uncertain = 0;
    for (int64_t at = begin, count = 0; at < end; at += count) {
        count = locate(c, at, end, offsets);
        for (int64_t i = 0; i < count; i++) {
            const int64_t line = offsets[0] + i * vn_walk_step(&c->walks[0]);
            const int64_t index = offsets[1] + i * vn_walk_step(&c->walks[1]);
            if (is_certain(&indices, index)) {
                move_one(&to, at + i, &from, line + (int64_t)indices.value[index] * step);
                continue;
            }
            vn_planes_store(&to, at + i, gathered(c, line, vn_planes_load(&indices, index)),
                            c->task->output->dtype);
            uncertain++;
        }
    }
    return uncertain;
}

vn_status vn_reference_gather(const vn_task *task, vn_error *err) {
    (void)err;
    choice c = choice_for(task, true);
    vn_tensor lines = {.shape = task->inputs[0]->shape};
    memcpy(lines.strides, task->inputs[0]->strides, sizeof lines.strides);
    lines.shape.sides[task->gather.axis] = 1;
    c.walks[0] = vn_walk_over(&lines, &task->output->shape);
    vn_reference_parallel(task->output->size, PIECE, VN_LANE_WORK, gather_range, &c);
    return VN_OK;
}

static vn_cell converted(const choice *c, int operand, int64_t offset, vn_dtype dtype) {
    return vn_cell_convert(vn_planes_load(&c->inputs[operand], offset),
                           c->task->inputs[operand]->dtype, dtype, false);
}

/* A condition that may go either way takes both. */
static vn_cell chosen(const choice *c, const int64_t *offsets) {
    const vn_dtype dtype = c->task->output->dtype;
    const vn_cell condition = converted(c, 0, offsets[0], VN_BOOL);
    const int side = condition.value != 0 ? 1 : 2;
    vn_cell out = converted(c, side, offsets[side], dtype);
    if (vn_cell_is_point(condition)) return out;
    out = vn_cell_either(out, converted(c, 3 - side, offsets[3 - side], dtype), dtype);
    out.notes |= VN_NOTE_JUMPED;
    return out;
}

static bool needs_no_conversion(const vn_task *task) {
    const vn_dtype dtype = task->output->dtype;
    return task->inputs[0]->dtype == VN_BOOL && task->inputs[1]->dtype == dtype &&
           task->inputs[2]->dtype == dtype;
}

static int64_t where_range(const void *context, int64_t begin, int64_t end) {
    const choice *c = context;
    const bool is_plain = needs_no_conversion(c->task);
    int64_t offsets[3] = {0}, wide = 0;
    for (int64_t at = begin; at < end;) {
        for (const int64_t last = at + locate(c, at, end, offsets); at < last; at++) {
            if (is_plain && is_certain(&c->inputs[0], offsets[0])) {
                const int side = c->inputs[0].value[offsets[0]] != 0 ? 1 : 2;
                move_one(&c->output, at, &c->inputs[side], offsets[side]);
            } else {
                vn_planes_store(&c->output, at, chosen(c, offsets), c->task->output->dtype);
                wide++;
            }
            for (int i = 0; i < 3; i++) offsets[i] += vn_walk_step(&c->walks[i]);
        }
    }
    return wide;
}

vn_status vn_reference_where(const vn_task *task, vn_error *err) {
    (void)err;
    const choice c = choice_for(task, needs_no_conversion(task));
    vn_reference_parallel(task->output->size, PIECE, VN_LANE_WORK, where_range, &c);
    return VN_OK;
}

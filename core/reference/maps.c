/* The kernels that make each element from the same element of their operands: maps and casts. A
 * block goes through a loop in double where there is one, and its other lanes through the rules in
 * long double. */
#include "reference/lanes.h"
#include "reference/rules.h"

enum { PIECE = 16 * VN_LANES, WIDE_PIECE = VN_LANES };

typedef struct mapping {
    const vn_task *task;
    vn_dtype dtype; /* of the operands, once they are converted */
    bool is_cast, takes_overflows;
    vn_lane_op *loop;
    vn_preparation preparation;
    vn_walk walks[VN_MAX_ARITY];
    vn_planes inputs[VN_MAX_ARITY], output;
    atomic_bool *is_missing; /* the op has no reference */
} mapping;

static bool is_shared(const mapping *m, int operand) {
    return m->task->inputs[operand]->size != m->task->output->size;
}

/* As a softmax does. No sum can start from a peak that is found among the finished sums. */
static bool subtracts_a_peak(const mapping *m) {
    return !m->is_cast && m->task->map.id == VN_MAP_subtract && is_shared(m, 1) &&
           !m->inputs[1].only_values && m->inputs[1].notes[0] & VN_NOTE_PEAK;
}

/* The notes that make a sum count as one term. A mean that many elements share is made once, so
 * none of them adds its terms to their own. A sample, which stands for likely code, takes any
 * shared sum so. */
static uint32_t closing_notes(const mapping *m, int operand) {
    if (subtracts_a_peak(m)) return VN_NOTE_SUM;
    if (!is_shared(m, operand)) return 0;
    return vn_model.sample ? VN_NOTE_SUM : VN_NOTE_AVERAGE;
}

static vn_cell operand_at(const mapping *m, int operand, int64_t position) {
    int64_t run = 0;
    vn_cell x =
        vn_planes_load(&m->inputs[operand], vn_walk_offset(&m->walks[operand], position, &run));
    if (x.notes & closing_notes(m, operand)) x.notes &= ~VN_NOTES_OF_SUMS;
    const vn_dtype own = m->task->inputs[operand]->dtype;
    return own == m->dtype ? x : vn_cell_convert(x, own, m->dtype, false);
}

VN_FLAT static void map_one(const mapping *m, int64_t position) {
    const vn_task *task = m->task;
    vn_cell operands[VN_MAX_ARITY], result;
    operands[0] = operand_at(m, 0, position);
    for (int i = 1; i < task->input_count; i++) operands[i] = operand_at(m, i, position);
    if (m->is_cast) {
        result = vn_cell_convert(operands[0], m->dtype, task->output->dtype, task->cast.rounds);
    } else if (!vn_cell_map(task->map.id, m->dtype, operands, &result)) {
        atomic_store(m->is_missing, true);
        return;
    }
    vn_planes_store(&m->output, position, result, task->output->dtype);
}

static int64_t map_wide(const void *context, int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; position++) map_one(context, position);
    return 0;
}

static vn_lane_call call_for(const mapping *m) {
    const vn_task *task = m->task;
    if (!m->is_cast) {
        return (vn_lane_call){task->map.id,
                              .format = vn_format_of(m->dtype),
                              .sums_precision = vn_sum_precision(m->dtype),
                              .ulps = vn_model.ulps,
                              .is_fast_math = vn_has_fast_math(m->dtype),
                              .may_overflow =
                                  m->takes_overflows && vn_class_of(task->map.id) == VN_BASIC};
    }
    const bool stays_wide = !task->cast.rounds && vn_dtype_is_floating(m->dtype);
    return (vn_lane_call){.format = vn_format_of(stays_wide ? VN_FLOAT64 : task->output->dtype)};
}

/* Returns the number of lanes that were redone. If the output is to hold only values, returns
 * whether some element needs more. */
static int64_t map_blocks(const void *context, int64_t begin, int64_t end) {
    const mapping *m = context;
    const int arity = (int)m->task->input_count;
    vn_tensor *const *inputs = m->task->inputs;
    vn_lane_reader readers[2];
    for (int i = 0; i < arity; i++) {
        vn_lane_reader_open(&readers[i], inputs[i], &m->walks[i], m->dtype, m->preparation);
        readers[i].takes_overflows = m->takes_overflows;
        readers[i].closing_notes = closing_notes(m, i);
    }
    _Alignas(64) double low[VN_LANES], high[VN_LANES];
    vn_block spare;
    const vn_format result_format = vn_format_of(m->task->output->dtype);
    vn_lane_call call = call_for(m);
    call.low = low;
    call.high = high;
    int64_t redone = 0;
    for (int64_t at = begin; at < end; at += VN_LANES) {
        const vn_planes out =
            m->output.only_values ? vn_block_planes(&spare) : vn_planes_from(m->output, at);
        call.count = vn_min(VN_LANES, end - at);
        call.x = vn_lane_reader_read(&readers[0], at, call.count);
        call.y = inputs[arity - 1] != inputs[0] ? vn_lane_reader_read(&readers[1], at, call.count)
                                                : call.x;
        call.value = m->output.value + at;
        call.notes = out.notes;
        call.sums = out.sums;
        m->loop(&call);
        const uint64_t notes = vn_lanes_finish(&call, &result_format, out.below, out.above);
        if (m->output.only_values && notes & ~VN_HIGH_HALF) return 1;
        for (int64_t i = 0; notes & VN_NOTE_WIDE_ONLY && i < call.count; i++) {
            if (!(out.notes[i] & VN_NOTE_WIDE_ONLY)) continue;
            map_one(m, at + i);
            redone++;
        }
    }
    return redone;
}

/* `is_exact` says that the op makes exact results of exact operands. */
static vn_status run(mapping *m, bool is_exact, vn_error *err) {
    const vn_task *task = m->task;
    const vn_tensor *out = task->output;
    atomic_bool is_missing = false;
    m->is_missing = &is_missing;
    m->output = vn_planes_of(out, 0);
    for (int i = 0; i < task->input_count; i++) {
        m->walks[i] = vn_walk_over(task->inputs[i], &out->shape);
        m->inputs[i] = vn_planes_of(task->inputs[i], 0);
        is_exact &= m->inputs[i].only_values;
    }
    if (m->loop && is_exact && vn_precision_of(m->dtype).flushed == 0) {
        m->output.only_values = true;
        out->storage->holds_only_values =
            vn_reference_parallel(out->size, PIECE, VN_LANE_WORK, map_blocks, m) == 0;
        if (vn_holds_only_values(out)) return VN_OK;
        m->output.only_values = false;
    }
    if (m->loop) {
        vn_reference_parallel(out->size, PIECE, VN_LANE_WORK, map_blocks, m);
    } else {
        vn_reference_parallel(out->size, WIDE_PIECE, VN_WIDE_WORK, map_wide, m);
    }
    return is_missing ? vn_reference_missing(task->map.id, m->dtype, err) : VN_OK;
}

/* Whether the op's loop is right for an interval with an infinite end. */
static bool takes_overflows(vn_map_id id) {
    return id == VN_MAP_add || id == VN_MAP_subtract || id == VN_MAP_multiply ||
           id == VN_MAP_square || id == VN_MAP_tanh || id == VN_MAP_erf;
}

vn_status vn_reference_map(const vn_task *task, vn_error *err) {
    const vn_map_id id = task->map.id;
    const vn_function_class class = vn_class_of(id);
    mapping m = {task, task->map.operand_dtype};
    bool has_lanes = vn_has_lanes(m.dtype) && task->input_count <= 2;
    for (int i = 0; i < task->input_count; i++)
        has_lanes &= !vn_dtype_is_complex(task->inputs[i]->dtype);
    if (has_lanes) {
        m.loop = vn_lane_exact(id, m.dtype);
        if (!m.loop) m.loop = vn_lane_arithmetic(id, m.dtype);
        if (!m.loop) m.loop = vn_lane_function(id, m.dtype);
        m.takes_overflows = takes_overflows(id) && vn_may_rule_out_nan(m.dtype);
        m.preparation = class == VN_MOVE         ? VN_AS_STORED
                        : class == VN_ELEMENTARY ? VN_AS_ARGUMENT
                                                 : VN_ROUNDED;
    }
    return run(&m, class == VN_MOVE || !vn_dtype_is_floating(task->output->dtype), err);
}

vn_status vn_reference_convert(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const vn_dtype to = task->output->dtype;
    const bool narrows = vn_dtype_is_floating(x->dtype) && vn_dtype_is_floating(to) &&
                         vn_dtypes[to].precision < vn_dtypes[x->dtype].precision;
    mapping m = {task, x->dtype, .is_cast = true};
    m.preparation = x->dtype == to ? VN_AS_STORED : VN_ROUNDED;
    if ((vn_has_lanes(x->dtype) || vn_holds_only_values(x)) && (task->cast.rounds || !narrows))
        m.loop = vn_lane_cast(x->dtype, to);
    return run(&m, true, err);
}

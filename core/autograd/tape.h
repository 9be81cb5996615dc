/* A tape lists, oldest first, the outputs of every step that depends on a tensor that it watches. A
 * traced tensor carries only its entry's number, so nothing points back at a tape, and a
 * released tape leaves its tensors as plain constants. */
#ifndef VN_AUTOGRAD_TAPE_H
#define VN_AUTOGRAD_TAPE_H

#include "ops/op.h"
#include "vernier/autograd.h"

/* Shared by the nested tapes that recorded it. It owns the inputs and outputs of its task. */
typedef struct vn_step {
    atomic_long references;
    uint64_t number;      /* of its first output; the others follow */
    const vn_op *op;      /* NULL for a custom gradient */
    vn_backward backward; /* with no op and no backward, the step starts a watch */
    void *context;
    vn_task task;
    vn_tensor *inputs[];
} vn_step;

typedef struct vn_tape_entry {
    vn_step *step;
    int output;    /* a step has consecutive entries, one for each output */
    bool is_watch; /* this tape's own: gradients stop here */
} vn_tape_entry;

static inline vn_tensor *vn_tape_entry_value(vn_tape_entry entry) {
    return entry.step->task.outputs[entry.output];
}

struct vn_tape {
    vn_tape *outer; /* while open, the next open tape */
    bool is_open;
    int64_t count, capacity, watches;
    vn_tape_entry *entries;
};

/* Records a finished op on the open tapes that trace one of its inputs, and marks its floating
 * outputs. */
VN_CHECKED vn_status vn_tape_record(const vn_op *op, const vn_task *task, vn_error *err);

/* The position of the entry that made x, or -1. */
int64_t vn_tape_find(const vn_tape *tape, const vn_tensor *x);

#endif

/* What a backend's comparison is asked to do. */
#ifndef VN_COMPARE_TASK_H
#define VN_COMPARE_TASK_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "tensor/tensor.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/narrow.h"

#include "compare/judge.h"

/* All tensors share a device. The operands have one shape, are not empty, and may have any dtypes
 * and strides. */
struct vn_compare_task {
    const vn_tensor *expected, *actual;
    const vn_tensor *atol; /* NULL, or real, not negative and broadcasting to the operands */
    double atol_scale;     /* what its elements are multiplied by; not 0 */
    vn_limits limits;
    vn_tensor *passed; /* NULL, or a dense bool tensor to fill */
    vn_tally tally;    /* starts empty; the backend merges every element into it */
};

typedef struct vn_evidence {
    bool is_enough;
    int64_t doubtful; /* elements that pass only because a finite bound exceeds their size */
} vn_evidence;

/* Both are for a task that has been run, has a bound for each element, and found no mismatch. The
 * first is a quick test of whether the second could object. */
bool vn_compare_needs_weighing(const vn_compare_task *task);

/* The tensors must be on the CPU. `term_size` is that of the bound's storage. */
vn_evidence vn_compare_weigh(const vn_compare_task *task, double term_size);

#endif

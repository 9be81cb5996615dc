/* What a backend's comparison is asked to do. */
#ifndef VN_COMPARE_TASK_H
#define VN_COMPARE_TASK_H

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

#endif

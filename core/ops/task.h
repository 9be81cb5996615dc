/* What a backend's kernel is asked to do. Every check has been made, and all tensors share one
 * device. Inputs may have any strides. The output is not empty and overlaps no input, and except in
 * a cast it is dense.
 *
 * CAST       output = inputs[0], broadcast and converted as `astype` does. The output has any
 *            strides when the dtypes are the same. A backend with wide elements keeps a floating
 *            value wide unless `rounds` is set.
 * MAP        output = map(inputs...), broadcast and converted to `operand_dtype`.
 * WHERE      output = inputs[0] ? inputs[1] : inputs[2], broadcast, and converted to bool and to
 *            the output's dtype.
 * TRANSPOSE  axis i of the output is axis permutation[i] of inputs[0]; `conjugate` is set only for
 *            a complex dtype.
 * ROLL       the element at index j of axis i moves to (j + shifts[i]) mod side, with
 *            0 <= shifts[i] < side.
 * REDUCE     combines inputs[0], converted to `operand_dtype`, over `axes` with the binary `map`,
 *            then divides by the number of terms if `average` is set. The output holds the other
 *            axes in order. There is at least one term. The bits must not depend on the layout, on
 *            an output's position or on the number of threads.
 * MATMUL     [..., m, k] by [..., k, n] gives [..., m, n], the leading axes broadcast; k > 0.
 * FFT        the complex transform of inputs[0] over `axes`, with the exponent's sign positive if
 *            `inverse` is set, divided by `divisor`. Only the CPU is given `halves`: then the
 *            signal is real, and its spectrum has side / 2 + 1 points along `halved_axis`.
 * SCAN       the running sum or product (`map`) of inputs[0], converted to `operand_dtype` (a
 * widest dtype), along the one axis of `axes`. Floats follow formulas/double.h for a sum and
 *            formulas/product.h for a product. Where the output's side is 1 it gets the last value.
 * GATHER     the output is inputs[0], read along the one axis of `axes` at the places inputs[1].
 *            They are int64, from 0, in range and of the output's shape, and inputs[0] has that
 *            shape on every other axis.
 * SCATTER    the reverse: the output, which starts as zeros and has the dtype of inputs[0], float64
 *            or complex128, gains each element of inputs[0] at its place, in their order.
 * SORT       orders each line along the last axis of inputs[0], which is dense and not complex.
 *            NaNs go last even if `descending`, and they and equal elements keep their order; -0
 *            equals +0. With `gives_places` the output says where each came from, from `origin`.
 *
 * The fused kernels give the bits of the compositions in statistics.c, for real operands.
 *
 * SUM_AROUND the sum over `axes` of map(inputs[0] - inputs[1]), each step in the dtype of
 * inputs[1], float32 or float64. That is dense, with one element for each of the output's. SOFTMAX
 * along the one axis of `axes`, in `operand_dtype`; its logarithm if `map` is log. PICK       the
 * first place, from `origin`, of a NaN or else of the least term over `axes`; of the greatest if
 * `descending`.
 */
#ifndef VN_OPS_TASK_H
#define VN_OPS_TASK_H

#include "tensor/tensor.h"

typedef enum vn_map_id {
#define VN_MAP(name, ...) VN_MAP_##name,
#include "ops/elementwise.def"
    VN_MAP_COUNT,
} vn_map_id;

struct vn_task {
    vn_tensor *const *inputs;
    int64_t input_count;
    vn_tensor *output;

    vn_map_id map;
    vn_dtype operand_dtype;
    uint32_t axes; /* one bit for each axis of inputs[0] */
    bool rounds, conjugate, average, inverse;
    bool descending, gives_places;
    int origin;
    double divisor;
    union {
        int permutation[VN_MAX_RANK];
        int64_t shifts[VN_MAX_RANK];
        struct {
            bool halves;
            int halved_axis;
        };
        struct { /* for views along one axis, which need no kernel */
            int axis;
            int64_t start, step;
        } cut;
    };
};

#endif

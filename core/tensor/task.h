/* One request to a backend's kernel: its tensors, and its parameters from kernels.def. A tape keeps
 * the task of each step, so that a gradient can read what the op was asked. */
#ifndef VN_TENSOR_TASK_H
#define VN_TENSOR_TASK_H

#include "tensor/maps.h"
#include "tensor/tensor.h"

enum { VN_MAX_OUTPUTS = 4 };

#define VN_REQUIRED_KERNEL(name, ...)                                                              \
    typedef struct vn_##name##_task {                                                              \
        __VA_ARGS__                                                                                \
    } vn_##name##_task;
#include "tensor/kernels.def"

struct vn_task {
    vn_tensor *const *inputs;
    int64_t input_count;
    union {
        vn_tensor *output;
        vn_tensor *outputs[VN_MAX_OUTPUTS]; /* NULL after the last */
    };
    union {
#define VN_REQUIRED_KERNEL(name, ...) vn_##name##_task name;
#include "tensor/kernels.def"

        /* Views need no kernel, but their gradients need these. */
        struct {
            int axis;
            int64_t start, step;
        } cut;
        uint32_t flipped_axes;
    };
};

static inline int vn_task_output_count(const vn_task *task) {
    int count = 0;
    while (count < VN_MAX_OUTPUTS && task->outputs[count]) count++;
    return count;
}

#endif

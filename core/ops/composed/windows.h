/* Windows that slide over the last axes of a tensor, for convolving and pooling. */
#ifndef VN_OPS_COMPOSED_WINDOWS_H
#define VN_OPS_COMPOSED_WINDOWS_H

#include "ops/composed/composed.h"

enum { VN_MAX_WINDOW_RANK = 3 };

/* The most that a kernel's side, a stride or a padding may be, so that no product overflows. */
#define VN_MAX_WINDOW_STEP INT32_MAX

/* Each array has an entry for each of the last `rank` axes. A placeholder may leave an entry of
 * `kernel` or `output` unknown. */
typedef struct vn_windows {
    int rank;
    int64_t kernel[VN_MAX_WINDOW_RANK];
    int64_t stride[VN_MAX_WINDOW_RANK];   /* between windows */
    int64_t dilation[VN_MAX_WINDOW_RANK]; /* between the elements of a window */
    int64_t spread[VN_MAX_WINDOW_RANK];   /* between the input's elements, with fill in the gaps */
    int64_t before[VN_MAX_WINDOW_RANK];   /* padding; that after is as much as `output` needs */
    int64_t output[VN_MAX_WINDOW_RANK];   /* how many windows */
} vn_windows;

/* Dense, unpadded windows over as many axes as the digit in the op's name says, as in conv2d. */
vn_windows vn_windows_of(const vn_call *call);

/* Reads one integer for all the axes, or one for each. With none, `values` stays as it is. */
bool vn_windows_read(vn_scope *s, const vn_call *call, int parameter, int rank, int64_t least,
                     int64_t *values);

/* From the first element of a window to its last, both included. */
static inline int64_t vn_windows_span(const vn_windows *w, int axis) {
    return (w->kernel[axis] - 1) * w->dilation[axis] + 1;
}

/* Sets the number of windows along an axis of `side` elements, with `after` more of padding. With
 * `ceiling` the last may reach past that, as long as it starts before the input's end. */
bool vn_windows_count(vn_scope *s, vn_windows *w, int axis, int64_t side, int64_t after,
                      bool ceiling);

/* [..., sides] as [..., output, kernel], with the scalar `fill` where there is no element. */
vn_tensor *vn_scope_windows(vn_scope *s, vn_tensor *x, const vn_windows *w, vn_tensor *fill);

#endif

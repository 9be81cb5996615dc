/* Tensors: making, inspecting, reading and writing. Views and arithmetic are ops (op.h). */
#ifndef VERNIER_TENSOR_H
#define VERNIER_TENSOR_H

#include "vernier/dtype.h"

#define VN_MAX_RANK 16

/* In a placeholder: a side, the rank or the size that is not known. */
#define VN_UNKNOWN (-1)

typedef struct vn_shape {
    int rank;
    int64_t sides[VN_MAX_RANK];
} vn_shape;

/* Reference-counted. Its dtype, shape and strides never change. */
typedef struct vn_tensor vn_tensor;

typedef struct vn_tensor_list {
    int64_t count;
    vn_tensor **items;
} vn_tensor_list;

/* Fills `elements`, which has room for the whole tensor in row-major order. */
typedef vn_status (*vn_filler)(void *context, void *elements, vn_error *err);

/* Copies `size` bytes of row-major elements, which must be exactly the tensor's size.
 * A NULL `device` is "cpu". Any nonzero byte of a bool is true. */
VN_API VN_CHECKED vn_status vn_tensor_from_bytes(vn_dtype dtype, const vn_shape *shape,
                                                 const void *bytes, size_t size, const char *device,
                                                 vn_tensor **out, vn_error *err);

/* Has `fill` write the elements in place. A bool must be written as 0 or 1. */
VN_API VN_CHECKED vn_status vn_tensor_from_filler(vn_dtype dtype, const vn_shape *shape,
                                                  vn_filler fill, void *context, const char *device,
                                                  vn_tensor **out, vn_error *err);

/* The same for a weak tensor, which takes the dtype and the device of the tensors beside it in an
 * op or a comparison. `dtype` is bool, int64, float64 or complex128. */
VN_API VN_CHECKED vn_status vn_tensor_weak(vn_dtype dtype, const vn_shape *shape, vn_filler fill,
                                           void *context, vn_tensor **out, vn_error *err);

/* A tensor with no data. Ops check it as usual and return a placeholder. */
VN_API VN_CHECKED vn_status vn_tensor_placeholder(vn_dtype dtype, const vn_shape *shape,
                                                  vn_tensor **out, vn_error *err);

VN_API vn_tensor *vn_tensor_retain(vn_tensor *x);
VN_API void vn_tensor_release(vn_tensor *x);

/* Releases the items and leaves the list empty. */
VN_API void vn_tensor_list_release(vn_tensor_list *list);

VN_API vn_dtype vn_tensor_dtype(const vn_tensor *x);
VN_API const vn_shape *vn_tensor_shape(const vn_tensor *x);
VN_API int64_t vn_tensor_size(const vn_tensor *x);
VN_API const char *vn_tensor_device(const vn_tensor *x);
VN_API bool vn_tensor_is_placeholder(const vn_tensor *x);

/* Whether they are views of one block of memory. False for NULL and for a placeholder. */
VN_API bool vn_tensor_shares_storage(const vn_tensor *a, const vn_tensor *b);

/* In elements, one per axis. NULL for a placeholder. */
VN_API const int64_t *vn_tensor_strides(const vn_tensor *x);

/* The dtype in which the tensors meet, with weak ones giving way. `count` is at least 1. */
VN_API vn_dtype vn_result_type(vn_tensor *const *tensors, int64_t count);

/* Copies the elements out in row-major order. `size` must be exactly their size in bytes. */
VN_API VN_CHECKED vn_status vn_tensor_to_bytes(vn_tensor *x, void *bytes, size_t size,
                                               vn_error *err);

/* Reads one element. `count` is the rank, or 0 for a tensor of one element.
 * `origin` is the first index, 0 or 1. */
VN_API VN_CHECKED vn_status vn_tensor_item(vn_tensor *x, const int64_t *index, int count,
                                           int origin, vn_scalar *out, vn_error *err);

/* Writes `value`, broadcast and cast, into x and so into every view of the same elements.
 * The two may overlap. Refused for a read-only view and for anything that a tape holds. */
VN_API VN_CHECKED vn_status vn_tensor_assign(vn_tensor *x, vn_tensor *value, vn_error *err);

/* Aligned text, summarised when large. The caller frees `*out` with free(). */
VN_API VN_CHECKED vn_status vn_tensor_format(vn_tensor *x, char **out, vn_error *err);

/* A field that is 0 takes its default. */
typedef struct vn_format_options {
    int64_t digits;     /* significant; by default the fewest that read back the same */
    int64_t threshold;  /* a tensor of more elements shows only its edges; 1000 */
    int64_t edge_items; /* at each end of an axis; 3 */
    int64_t line_width; /* 80 */
    int64_t reserved[4];
} vn_format_options;

VN_API VN_CHECKED vn_status vn_tensor_format_with(vn_tensor *x, const vn_format_options *options,
                                                  char **out, vn_error *err);

#endif

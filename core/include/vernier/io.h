/* Tensor files: .npy, .npz and .safetensors, told apart by the extension in any letter case.
 * Names and metadata are UTF-8. The one tensor of an .npy file is named "", or NULL. */
#ifndef VERNIER_IO_H
#define VERNIER_IO_H

#include "vernier/tensor.h"

typedef enum vn_file_format { VN_FILE_NPY, VN_FILE_NPZ, VN_FILE_SAFETENSORS } vn_file_format;

/* Looks only at the extension. */
VN_API VN_CHECKED vn_status vn_file_format_find(const char *path, vn_file_format *out,
                                                vn_error *err);

/* Opens the file, reads one tensor as vn_file_read does, and closes it. */
VN_API VN_CHECKED vn_status vn_load(const char *path, const char *name, const char *device,
                                    vn_tensor **out, vn_error *err);

typedef struct vn_file_tensor {
    const char *name;
    vn_tensor *tensor; /* in any layout, on any device */
} vn_file_tensor;

typedef struct vn_file_metadata {
    const char *key, *value;
} vn_file_metadata;

/* The order of the two lists makes no difference to the file. */
typedef struct vn_file_contents {
    int64_t count;
    const vn_file_tensor *tensors;
    int64_t metadata_count; /* only .safetensors has metadata */
    const vn_file_metadata *metadata;
    bool compress;       /* only .npz can be compressed */
    int64_t reserved[4]; /* zeros; room for later fields */
} vn_file_contents;

/* Replaces the file in one step, or leaves it as it was. A dtype that the format lacks is a type
 * error: nothing is converted. */
VN_API VN_CHECKED vn_status vn_save(const char *path, const vn_file_contents *contents,
                                    vn_error *err);

/* A file that is open for reading, by one thread at a time. It owns the strings that it gives. */
typedef struct vn_file vn_file;

/* Reads the list of names, and no elements. */
VN_API VN_CHECKED vn_status vn_file_open(const char *path, vn_file **out, vn_error *err);
VN_API void vn_file_close(vn_file *file);

/* Names, and metadata by key, in the order of strcmp from index 0. NULL past the last. */
VN_API const char *vn_file_name_at(const vn_file *file, int64_t index);
VN_API const vn_file_metadata *vn_file_metadata_at(const vn_file *file, int64_t index);

/* Checks one tensor's header against what the file holds, and reads no elements. */
VN_API VN_CHECKED vn_status vn_file_describe(vn_file *file, const char *name, vn_dtype *dtype,
                                             vn_shape *shape, vn_error *err);

/* A NULL `device` is "cpu". An array in Fortran order keeps its strides. */
VN_API VN_CHECKED vn_status vn_file_read(vn_file *file, const char *name, const char *device,
                                         vn_tensor **out, vn_error *err);

#endif

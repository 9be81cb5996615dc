/* Tensor files, told apart by the extension in any letter case: .npy, .npz and .safetensors, and
 * for reading also the .json index of safetensors shards, .gguf and raw bytes. Names and metadata
 * are UTF-8. The one tensor of an .npy or a raw file is named "", or NULL. */
#ifndef VERNIER_IO_H
#define VERNIER_IO_H

#include "vernier/tensor.h"

typedef enum vn_file_format {
    VN_FILE_NPY,
    VN_FILE_NPZ,
    VN_FILE_SAFETENSORS,
    VN_FILE_SHARDS,
    VN_FILE_GGUF,
    VN_FILE_RAW,
} vn_file_format;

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

/* Opens a file of little-endian elements in row-major order, whatever its name. They must fill it.
 */
VN_API VN_CHECKED vn_status vn_file_open_raw(const char *path, vn_dtype dtype,
                                             const vn_shape *shape, vn_file **out, vn_error *err);
VN_API void vn_file_close(vn_file *file);

/* Names, and metadata by key, in the order of strcmp from index 0. NULL past the last. */
VN_API const char *vn_file_name_at(const vn_file *file, int64_t index);
VN_API const vn_file_metadata *vn_file_metadata_at(const vn_file *file, int64_t index);

/* Names in the order in which the file lists them. NULL past the last. */
VN_API const char *vn_file_listed_name_at(const vn_file *file, int64_t index);

/* For a quantised tensor, the name of its type, such as "Q4_K", and its shape, even if that type is
 * not read. NULL for any other. */
VN_API const char *vn_file_encoding(const vn_file *file, const char *name, vn_shape *shape);

/* Checks one tensor's header against what the file holds, and reads no elements. */
VN_API VN_CHECKED vn_status vn_file_describe(vn_file *file, const char *name, vn_dtype *dtype,
                                             vn_shape *shape, vn_error *err);

/* A NULL `device` is "cpu". An array in Fortran order keeps its strides. */
VN_API VN_CHECKED vn_status vn_file_read(vn_file *file, const char *name, const char *device,
                                         vn_tensor **out, vn_error *err);

#endif

/* What the writers of the three formats share. */
#ifndef VN_IO_OUTPUT_H
#define VN_IO_OUTPUT_H

#include <limits.h>
#include <stdio.h>

#include "io/file.h"

/* Deflate cannot shrink anything by more than this factor. */
enum { VN_MOST_DEFLATED = 1032 };

/* output.c: a file that takes the place of another only once it is complete. */

typedef struct vn_output {
    FILE *stream;
    char *buffer;
    bool replaces;
    char target[PATH_MAX];    /* with links followed */
    char temporary[PATH_MAX]; /* empty while the new file has no name */
} vn_output;

/* The file will have at least `least_bytes`. Call vn_output_release whether or not this fails. */
VN_CHECKED vn_status vn_output_open(vn_output *output, const char *path, int64_t least_bytes,
                                    vn_error *err);
VN_CHECKED vn_status vn_output_write(vn_output *output, const void *bytes, int64_t size,
                                     vn_error *err);
VN_CHECKED vn_status vn_output_commit(vn_output *output, vn_error *err);

/* Drops whatever was not committed. */
void vn_output_release(vn_output *output);

/* pieces.c: the elements of any tensor in row-major order, without a copy of the whole. */

typedef struct vn_piece {
    const char *bytes;
    int64_t size;    /* 0 after the last */
    int64_t next;    /* the element that the next piece starts at */
    vn_tensor *copy; /* holds the bytes, unless the tensor itself does; the caller releases it */
} vn_piece;

/* Replaces a piece with the next one. One of all zeros stands before the first. */
VN_CHECKED vn_status vn_piece_advance(vn_piece *piece, vn_tensor *x, vn_error *err);

VN_CHECKED vn_status vn_output_tensor(vn_output *output, vn_tensor *x, vn_error *err);

static inline int64_t vn_stored_bytes(const vn_tensor *x) {
    return x->size * (int64_t)vn_dtype_size(x->dtype);
}

/* Checked contents, with both lists in order of name. A writer may sort them again. */
typedef struct vn_saving {
    int64_t count, metadata_count;
    vn_file_tensor *tensors;
    vn_file_metadata *metadata;
    bool compress;
} vn_saving;

typedef struct vn_file_writer {
    /* Refuses a dtype or a name that the format cannot hold. */
    vn_status (*check)(const vn_file_tensor *item, vn_error *err);
    vn_status (*write)(vn_output *output, const vn_saving *saving, vn_error *err);
} vn_file_writer;

extern const vn_file_writer vn_npy_writer, vn_npz_writer, vn_safetensors_writer;

#endif

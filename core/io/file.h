/* What the readers of all formats share. Their errors give only the cause: file.c and save.c
 * put the path and the tensor's name before it. */
#ifndef VN_IO_FILE_H
#define VN_IO_FILE_H

#include "tensor/tensor.h"
#include "vernier/io.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored as they lie");

#define VN_BAD_FILE(err, ...) VN_FAIL(err, VN_ERROR_FILE, __VA_ARGS__)
#define VN_UTF8_MARK "\xEF\xBB\xBF"
#define VN_NO_MEMORY(err) VN_FAIL(err, VN_ERROR_MEMORY, "no memory is left")

/* Elements are read this many bytes at a time, and put in order while they are in cache. */
enum { VN_READ_STEP = 2 << 20 };

/* How a tensor lies in a file. */
typedef struct vn_stored {
    vn_dtype dtype;
    vn_shape shape;
    bool fortran_order, big_endian;
    int64_t offset, bytes; /* within the file, or within the member of an archive */
} vn_stored;

typedef struct vn_entry {
    char *name;
    uint64_t member;      /* its index in an archive, or the number of its type in GGUF */
    int64_t position;     /* in the file's own list */
    const char *encoding; /* the quantised type in which it is stored, if any */
    bool described;
    vn_stored stored;
} vn_entry;

typedef struct vn_file_reader {
    /* Adds the entries and the metadata, the entries in the order of the file. */
    vn_status (*open)(vn_file *file, vn_error *err);
    /* Fills `entry->stored`, and makes sure that the file holds that much. */
    vn_status (*describe)(vn_file *file, vn_entry *entry, vn_error *err);
    vn_status (*fill)(vn_file *file, const vn_entry *entry, char *elements, vn_error *err);
    /* Releases a `state` that is not NULL. */
    void (*close)(void *state);
} vn_file_reader;

extern const vn_file_reader vn_npy_reader, vn_npz_reader, vn_safetensors_reader, vn_shards_reader,
    vn_gguf_reader;

struct vn_file {
    vn_file_format format;
    int descriptor;
    int64_t size;
    void *state;
    int64_t count, metadata_count;
    vn_entry *entries;          /* by name, once the file is open */
    const char **listed;        /* the names, by position */
    vn_file_metadata *metadata; /* its strings belong to `state` */
    char path[];
};

/* file.c */

VN_CHECKED vn_status vn_file_reserve(vn_file *file, size_t most_entries, vn_error *err);
VN_CHECKED vn_status vn_file_add(vn_file *file, const char *name, size_t length, uint64_t member,
                                 vn_error *err);

void vn_file_sort_by_offset(vn_file *file);

/* Gives the entry with its `stored` filled in. */
VN_CHECKED vn_status vn_file_find_entry(vn_file *file, const char *name, vn_entry **out,
                                        vn_error *err);

bool vn_has_extension(const char *path, const char *extension);

/* For qsort, over structs whose first field is a string. */
int vn_order_by_name(const void *a, const void *b);

/* input.c */

VN_CHECKED vn_status vn_file_bytes(const vn_file *file, int64_t offset, void *bytes, int64_t size,
                                   vn_error *err);

/* The `fill` of a format whose elements lie in the file as they are. */
VN_CHECKED vn_status vn_file_fill(vn_file *file, const vn_entry *entry, char *elements,
                                  vn_error *err);

/* Checks the shape, and sets `bytes`. */
VN_CHECKED vn_status vn_stored_measure(vn_stored *stored, vn_error *err);

/* Makes stored elements native: their byte order, and 0 or 1 for a bool. */
void vn_stored_decode(const vn_stored *stored, char *elements, int64_t bytes);

/* causes.c */

typedef struct vn_quoted {
    char text[256];
} vn_quoted;

/* In quotes, with control characters escaped, and cut short when long. */
vn_quoted vn_quote(const char *text);

/* Puts the path, and the name unless it is NULL, before the message of a failure. */
vn_status vn_blame(vn_status status, const char *path, const char *name, vn_error *err);

/* "cannot ACTION: ...", for a value of errno. */
void vn_error_set_system(vn_error *err, const char *action, int code);
#define VN_SYSTEM_FAIL(err, action, code)                                                          \
    (vn_error_set_system(err, action, code),                                                       \
     (err)->status == VN_ERROR_MEMORY ? VN_ERROR_MEMORY : VN_ERROR_FILE)

/* Fails, saying what the file is instead, unless it starts as its format does. */
VN_CHECKED vn_status vn_file_check_start(const vn_file *file, vn_error *err);

#define VN_TORCH_CAUSE                                                                             \
    "it was written by torch.save, whose pickles are never read: write it with "                   \
    "safetensors.torch.save_file"

#endif

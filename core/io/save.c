/* Saving. Everything that can be refused is refused before a file is made. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/output.h"

static const vn_file_writer *const writers[] = {
    [VN_FILE_NPY] = &vn_npy_writer,
    [VN_FILE_NPZ] = &vn_npz_writer,
    [VN_FILE_SAFETENSORS] = &vn_safetensors_writer,
};

static vn_status check_text(const char *text, const char *what, vn_error *err) {
    bool valid = false;
    if (text) VN_TRY(vn_text_is_utf8(text, &valid, err));
    return valid ? VN_OK : VN_FAIL(err, VN_ERROR_VALUE, "%s must be UTF-8 text", what);
}

static vn_status check_request(vn_file_format format, const vn_file_contents *contents,
                               vn_error *err) {
    if ((size_t)format >= sizeof writers / sizeof *writers) {
        return VN_BAD_FILE(err, "only .npy, .npz and .safetensors can be written");
    }
    for (size_t i = 0; i < sizeof contents->reserved / sizeof *contents->reserved; i++) {
        if (contents->reserved[i] == 0) continue;
        return VN_FAIL(err, VN_ERROR_VALUE, "a reserved field of the contents is not zero");
    }
    if (contents->count < 0 || contents->metadata_count < 0) {
        return VN_FAIL(err, VN_ERROR_VALUE, "a count is negative");
    }
    if (format == VN_FILE_NPY && contents->count != 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, ".npy holds one tensor, not %" PRId64 ": use .npz",
                       contents->count);
    }
    if (contents->metadata_count > 0 && format != VN_FILE_SAFETENSORS) {
        return VN_FAIL(err, VN_ERROR_VALUE, "only .safetensors can hold metadata");
    }
    if (contents->compress && format != VN_FILE_NPZ) {
        return VN_FAIL(err, VN_ERROR_VALUE, "only .npz can be compressed");
    }
    for (int64_t i = 0; i < contents->metadata_count; i++) {
        VN_TRY(check_text(contents->metadata[i].key, "a key of the metadata", err));
        VN_TRY(check_text(contents->metadata[i].value, "a value of the metadata", err));
    }
    return VN_OK;
}

static vn_status check_tensor(vn_file_format format, const vn_file_tensor *item, vn_error *err) {
    if (format != VN_FILE_NPY) VN_TRY(check_text(item->name, "a name", err));
    if (!item->tensor) return VN_FAIL(err, VN_ERROR_VALUE, "the tensor is NULL");
    VN_TRY(vn_tensor_check_data(item->tensor, err));
    return writers[format]->check(item, err);
}

/* Copies structs that start with a name, in order of it. The caller frees `*out` in any case. */
static vn_status sort_names(const void *items, int64_t count, size_t size, void **out,
                            vn_error *err) {
    char *sorted = *out = calloc((size_t)count + 1, size);
    if (!sorted) return VN_NO_MEMORY(err);
    if (count > 0) memcpy(sorted, items, (size_t)count * size);
    qsort(sorted, (size_t)count, size, vn_order_by_name);
    for (size_t i = 1; i < (size_t)count; i++) {
        const void *item = sorted + i * size;
        if (vn_order_by_name(sorted + (i - 1) * size, item) != 0) continue;
        return VN_FAIL(err, VN_ERROR_VALUE, "the name %s is given twice",
                       vn_quote(*(const char *const *)item).text);
    }
    return VN_OK;
}

static vn_status write_file(const char *path, vn_file_format format, const vn_saving *saving,
                            vn_error *err) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < saving->count; i++) {
        if (__builtin_add_overflow(bytes, vn_stored_bytes(saving->tensors[i].tensor), &bytes)) {
            return VN_BAD_FILE(err, "the tensors are larger than any file can be");
        }
    }
    vn_output output;
    vn_status status =
        vn_output_open(&output, path, saving->compress ? bytes / VN_MOST_DEFLATED : bytes, err);
    if (status == VN_OK) status = writers[format]->write(&output, saving, err);
    if (status == VN_OK) status = vn_output_commit(&output, err);
    vn_output_release(&output);
    return status;
}

vn_status vn_save(const char *path, const vn_file_contents *contents, vn_error *err) {
    vn_file_format format = VN_FILE_NPY;
    VN_TRY(vn_file_format_find(path, &format, err));
    VN_TRY(vn_blame(check_request(format, contents, err), path, NULL, err));
    for (int64_t i = 0; i < contents->count; i++) {
        const vn_file_tensor *item = &contents->tensors[i];
        const char *name = format == VN_FILE_NPY ? NULL : item->name;
        VN_TRY(vn_blame(check_tensor(format, item, err), path, name, err));
    }
    void *tensors = NULL, *metadata = NULL;
    vn_status status =
        sort_names(contents->tensors, contents->count, sizeof(vn_file_tensor), &tensors, err);
    if (status == VN_OK) {
        status = sort_names(contents->metadata, contents->metadata_count, sizeof(vn_file_metadata),
                            &metadata, err);
    }
    const vn_saving saving = {contents->count, contents->metadata_count, tensors, metadata,
                              contents->compress};
    if (status == VN_OK) status = write_file(path, format, &saving, err);
    free(metadata);
    free(tensors);
    return vn_blame(status, path, NULL, err);
}

/* Writing .safetensors, laid out as the safetensors library does it. */
#include <stdlib.h>
#include <string.h>

#include "io/output.h"
#include "io/safetensors.h"

const vn_safetensors_dtype vn_safetensors_dtypes[VN_DTYPE_COUNT] = {
#define VN_DTYPE(ID, name, KIND, Stored, Value, PART, bits, precision, least, most, features,      \
                 code, letter, ...)                                                                \
    [VN_##ID] = {__VA_ARGS__},
#include "formulas/dtypes.def"
};

static vn_status check_tensor(const vn_file_tensor *item, vn_error *err) {
    if (strcmp(item->name, VN_METADATA_KEY) == 0) {
        return VN_FAIL(err, VN_ERROR_VALUE, ".safetensors keeps this name for its metadata");
    }
    if (vn_safetensors_dtypes[item->tensor->dtype].name) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, ".safetensors cannot hold %s: %s",
                   vn_dtype_name(item->tensor->dtype),
                   vn_dtype_is_complex(item->tensor->dtype)
                       ? "use .npz, or save its real and imag apart"
                       : "pack it into uint8, or astype \"float16\" first, which loses nothing");
}

static int order_in_file(const void *left, const void *right) {
    const vn_file_tensor *a = left, *b = right;
    const int difference = vn_safetensors_dtypes[a->tensor->dtype].order -
                           vn_safetensors_dtypes[b->tensor->dtype].order;
    return difference ? difference : strcmp(a->name, b->name);
}

/* Jansson's functions take NULL for a value that could not be made, and release what they cannot
 * store. So the three below check nothing, and their caller asks vn_json_ran_out. */

static json_t *make_list(const int64_t *items, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(list, json_integer(items[i]));
    return list;
}

static json_t *make_fields(const vn_tensor *x, int64_t begin) {
    json_t *fields = json_object();
    json_object_set_new(fields, "dtype", json_string(vn_safetensors_dtypes[x->dtype].name));
    json_object_set_new(fields, "shape", make_list(x->shape.sides, x->shape.rank));
    json_object_set_new(fields, "data_offsets",
                        make_list((int64_t[]){begin, begin + vn_stored_bytes(x)}, 2));
    return fields;
}

static json_t *make_header(const vn_saving *saving) {
    json_t *header = json_object();
    if (saving->metadata_count > 0) {
        json_t *metadata = json_object();
        for (int64_t i = 0; i < saving->metadata_count; i++) {
            const vn_file_metadata *item = &saving->metadata[i];
            json_object_set_new(metadata, item->key, json_string(item->value));
        }
        json_object_set_new(header, VN_METADATA_KEY, metadata);
    }
    int64_t begin = 0;
    for (int64_t i = 0; i < saving->count; i++) {
        const vn_file_tensor *item = &saving->tensors[i];
        json_object_set_new(header, item->name, make_fields(item->tensor, begin));
        begin += vn_stored_bytes(item->tensor);
    }
    return header;
}

static vn_status write_header(vn_output *output, const vn_saving *saving, vn_error *err) {
    vn_json_begin();
    json_t *header = make_header(saving);
    const size_t used = json_dumpb(header, NULL, 0, JSON_COMPACT);
    const int64_t length = vn_pieces((int64_t)used, VN_LENGTH_SIZE) * VN_LENGTH_SIZE;
    char *text = length <= VN_LONGEST_JSON ? malloc((size_t)length + 1) : NULL;
    const bool made = text && used > 0 && json_dumpb(header, text, used, JSON_COMPACT) == used;
    json_decref(header);
    vn_status status = vn_json_ran_out() || !made ? VN_NO_MEMORY(err) : VN_OK;
    if (length > VN_LONGEST_JSON) {
        status = VN_FAIL(err, VN_ERROR_VALUE,
                         "the names and the metadata pass the limit of %d bytes", VN_LONGEST_JSON);
    }
    if (status == VN_OK) {
        memset(text + used, ' ', (size_t)length - used);
        status = vn_output_write(output, &length, VN_LENGTH_SIZE, err);
    }
    if (status == VN_OK) status = vn_output_write(output, text, length, err);
    free(text);
    return status;
}

static vn_status write_safetensors(vn_output *output, const vn_saving *saving, vn_error *err) {
    qsort(saving->tensors, (size_t)saving->count, sizeof *saving->tensors, order_in_file);
    VN_TRY(write_header(output, saving, err));
    for (int64_t i = 0; i < saving->count; i++) {
        VN_TRY(vn_output_tensor(output, saving->tensors[i].tensor, err));
    }
    return VN_OK;
}

const vn_file_writer vn_safetensors_writer = {check_tensor, write_safetensors};

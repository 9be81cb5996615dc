/* Writing .safetensors, laid out as the safetensors library does it. */
#include <stdlib.h>
#include <string.h>

#include "io/output.h"
#include "io/safetensors.h"

const vn_safetensors_dtype vn_safetensors_dtypes[VN_DTYPE_COUNT] = {
    [VN_UINT64] = {"U64", 1},    [VN_INT64] = {"I64", 2},     [VN_FLOAT64] = {"F64", 3},
    [VN_COMPLEX64] = {"C64", 4}, [VN_FLOAT32] = {"F32", 5},   [VN_UINT32] = {"U32", 6},
    [VN_INT32] = {"I32", 7},     [VN_BFLOAT16] = {"BF16", 8}, [VN_FLOAT16] = {"F16", 9},
    [VN_UINT16] = {"U16", 10},   [VN_INT16] = {"I16", 11},    [VN_INT8] = {"I8", 12},
    [VN_UINT8] = {"U8", 13},     [VN_BOOL] = {"BOOL", 14},
};

static vn_status check_tensor(const vn_file_tensor *item, vn_error *err) {
    if (strcmp(item->name, VN_METADATA_KEY) == 0) {
        return VN_FAIL(err, VN_ERROR_VALUE, ".safetensors keeps this name for its metadata");
    }
    if (vn_safetensors_dtypes[item->tensor->dtype].name) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE,
                   ".safetensors cannot hold %s: use .npz, or save its real and imag apart",
                   vn_dtype_name(item->tensor->dtype));
}

static int order_by_place(const void *left, const void *right) {
    const vn_file_tensor *a = left, *b = right;
    const int difference = vn_safetensors_dtypes[a->tensor->dtype].place -
                           vn_safetensors_dtypes[b->tensor->dtype].place;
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
    qsort(saving->tensors, (size_t)saving->count, sizeof *saving->tensors, order_by_place);
    VN_TRY(write_header(output, saving, err));
    for (int64_t i = 0; i < saving->count; i++) {
        VN_TRY(vn_output_tensor(output, saving->tensors[i].tensor, err));
    }
    return VN_OK;
}

const vn_file_writer vn_safetensors_writer = {check_tensor, write_safetensors};

/* Reading JSON from a file, and noticing when Jansson runs out of memory. */
#include "io/json.h"

#include <inttypes.h>
#include <pthread.h>

static json_malloc_t allocate_plainly;
static _Thread_local bool watching, ran_out;

/* For any other user of Jansson in the process, this is the allocator that it had. */
static void *allocate(size_t size) {
    void *block = watching && ran_out ? NULL : allocate_plainly(size);
    if (!block) ran_out = true;
    return block;
}

static void wrap_allocator(void) {
    json_free_t release = NULL;
    json_get_alloc_funcs(&allocate_plainly, &release);
    json_set_alloc_funcs(allocate, release);
}

void vn_json_begin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, wrap_allocator);
    watching = true;
    ran_out = false;
}

bool vn_json_ran_out(void) {
    watching = false;
    return ran_out;
}

vn_status vn_text_is_utf8(const char *text, bool *out, vn_error *err) {
    vn_json_begin();
    json_t *string = json_string(text);
    *out = string != NULL;
    json_decref(string);
    return vn_json_ran_out() ? VN_NO_MEMORY(err) : VN_OK;
}

typedef struct header_source {
    const vn_file *file;
    int64_t at, end;
    vn_status status;
    vn_error *err;
} header_source;

static size_t next_text(void *buffer, size_t most, void *context) {
    header_source *source = context;
    const int64_t size = vn_min((int64_t)most, source->end - source->at);
    source->status = vn_file_bytes(source->file, source->at, buffer, size, source->err);
    source->at += size;
    return source->status == VN_OK ? (size_t)size : (size_t)-1;
}

static vn_status explain(json_error_t *error, vn_error *err) {
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return VN_BAD_FILE(err, "the header has a duplicate name or key, ending at its byte %d: %s",
                           error->position, vn_quote(error->text).text);
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return VN_BAD_FILE(err, "a name or the metadata holds a zero byte");
    case json_error_numeric_overflow:
        return VN_BAD_FILE(err, "the header claims a size that no file can hold");
    default:
        return VN_BAD_FILE(err, "the header is not valid JSON at its byte %d: %s", error->position,
                           vn_quote(error->text).text);
    }
}

vn_status vn_json_read(const vn_file *file, int64_t start, int64_t length, json_t **out,
                       vn_error *err) {
    enum { MOST_GROWTH = 100 }; /* from text to Jansson's values, for a list of empty objects */
    if (length > VN_LONGEST_JSON) {
        return VN_BAD_FILE(err, "the header claims %" PRId64 " bytes, past the limit of %d", length,
                           VN_LONGEST_JSON);
    }
    if (!vn_memory_can_hold((uint64_t)length * MOST_GROWTH)) return VN_NO_MEMORY(err);
    header_source source = {file, start, start + length, VN_OK, err};
    json_error_t error;
    vn_json_begin();
    *out = json_load_callback(next_text, &source, JSON_REJECT_DUPLICATES, &error);
    if (vn_json_ran_out()) return VN_NO_MEMORY(err);
    VN_TRY(source.status);
    if (!*out) return explain(&error, err);
    return json_is_object(*out) ? VN_OK : VN_BAD_FILE(err, "the header is not a JSON object");
}

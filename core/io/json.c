#include "io/json.h"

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

/* Jansson, with its failures to allocate made reliable. Its lexer drops a character that it has no
 * room for and carries on, and a NULL result does not say whether memory or the input was at fault.
 */
#ifndef VN_IO_JSON_H
#define VN_IO_JSON_H

#include <jansson.h>

#include "io/file.h"

/* Between these two, one failed allocation on this thread makes all of Jansson's later ones fail.
 * The second tells whether there was one. */
void vn_json_begin(void);
bool vn_json_ran_out(void);

/* The limit is the safetensors library's. */
enum { VN_LONGEST_JSON = 100000000 };

/* Parses part of a file as one object. The caller releases `*out` in any case. */
VN_CHECKED vn_status vn_json_read(const vn_file *file, int64_t start, int64_t length, json_t **out,
                                  vn_error *err);

VN_CHECKED vn_status vn_text_is_utf8(const char *text, bool *out, vn_error *err);

#endif

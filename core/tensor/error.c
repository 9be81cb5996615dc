/* The text and the kinds of errors. */
#include "tensor/error.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* printf shows the sign bit of a NaN, which means nothing. */
static void drop_signs_of_nan(char *text) {
    for (char *at = text; (at = strstr(at, " -nan")); at++) {
        if (strchr(" ,;)", at[strlen(" -nan")])) memmove(at + 1, at + 2, strlen(at + 1));
    }
}

void vn_error_set(vn_error *err, vn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    err->status = status;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* for the decimal point */
    const locale_t callers = uselocale(plain);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    uselocale(callers);
    if (plain) freelocale(plain);
    va_end(arguments);
    drop_signs_of_nan(err->message);
}

const char *vn_status_name(vn_status status) {
    static const char *const names[] = {
        [VN_OK] = "ok",
        [VN_ERROR_TYPE] = "type",
        [VN_ERROR_SHAPE] = "shape",
        [VN_ERROR_VALUE] = "value",
        [VN_ERROR_DEVICE] = "device",
        [VN_ERROR_MEMORY] = "memory",
        [VN_ERROR_FILE] = "file",
    };
    return (unsigned)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

#include "tensor/error.h"

#include <stdarg.h>
#include <stdio.h>

void vn_error_set(vn_error *err, vn_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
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

/* Raising and passing on errors inside the core. */
#ifndef VN_TENSOR_ERROR_H
#define VN_TENSOR_ERROR_H

#include "vernier/status.h"

void vn_error_set(vn_error *err, vn_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills `err` and evaluates to `status`. */
#define VN_FAIL(err, status, ...) (vn_error_set(err, status, __VA_ARGS__), status)

/* Returns a failure to the caller. Only for places that own nothing yet. */
#define VN_TRY(expression)                                                                         \
    do {                                                                                           \
        const vn_status tried = (expression);                                                      \
        if (tried != VN_OK) return tried;                                                          \
    } while (0)

#endif

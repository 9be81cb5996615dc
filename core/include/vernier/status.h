/* How failures are reported. */
#ifndef VERNIER_STATUS_H
#define VERNIER_STATUS_H

#ifdef __cplusplus
#define VN_API extern "C" __attribute__((visibility("default")))
#else
#define VN_API __attribute__((visibility("default")))
#endif
#define VN_CHECKED __attribute__((warn_unused_result))

typedef enum vn_status {
    VN_OK,
    VN_ERROR_TYPE,
    VN_ERROR_SHAPE,
    VN_ERROR_VALUE,
    VN_ERROR_DEVICE,
    VN_ERROR_MEMORY,
    VN_ERROR_FILE,
} vn_status;

/* Holds its message inline, so there is nothing to free. Written only on failure. */
typedef struct vn_error {
    vn_status status;
    char message[1536];
} vn_error;

/* "ok", "type", "shape", "value", "device", "memory" or "file". */
VN_API const char *vn_status_name(vn_status status);

#endif

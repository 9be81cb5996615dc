/* The CUDA backend is a plugin beside the library. It is loaded when a GPU is first asked about. */
#ifndef VN_TENSOR_PLUGIN_H
#define VN_TENSOR_PLUGIN_H

#include "tensor/backend.h"

typedef struct vn_plugin {
    int device_count; /* at least 1 */
    const vn_device *(*device_at)(int index);
    vn_status (*synchronize)(vn_error *err);
    void (*trim)(void);
} vn_plugin;

/* The type of `vn_plugin_open`, the one symbol that the plugin exports. It is called once. */
typedef vn_status vn_plugin_opener(const char *version, vn_plugin *out, vn_error *err);

/* Loads it on the first call. NULL when there is no usable GPU, and then `*reason` says why. */
const vn_plugin *vn_plugin_load(const char **reason);

/* NULL unless an earlier call has loaded it. */
const vn_plugin *vn_plugin_loaded(void);

#endif

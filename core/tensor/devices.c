/* Where work runs: the devices and the reference scope. */
#include <stdlib.h>
#include <string.h>

#include "tensor/backend.h"
#include "tensor/error.h"
#include "tensor/plugin.h"
#include "tensor/shape.h"
#include "vernier/op.h"

static _Thread_local int reference_depth;

void vn_reference_enter(void) { reference_depth++; }

void vn_reference_leave(void) {
    if (reference_depth > 0) reference_depth--;
}

bool vn_reference_is_active(void) { return reference_depth > 0; }

static bool names_cuda(const char *name) {
    if (strncmp(name, "cuda", 4) != 0) return false;
    if (name[4] == '\0') return true;
    return name[4] == ':' && name[5] != '\0' && name[5 + strspn(name + 5, "0123456789")] == '\0';
}

static vn_status find_gpu(const char *name, const vn_device **out, vn_error *err) {
    const char *reason = NULL;
    const vn_plugin *plugin = vn_plugin_load(&reason);
    if (!plugin) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "\"%.64s\" is not available: %.1200s", name, reason);
    }
    const long index = name[4] == ':' ? strtol(name + 5, NULL, 10) : 0;
    if (index >= plugin->device_count) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "\"%.64s\" is not available: the last GPU is cuda:%d",
                       name, plugin->device_count - 1);
    }
    *out = plugin->device_at((int)index);
    return VN_OK;
}

vn_status vn_device_find(const char *name, const vn_device **out, vn_error *err) {
    const bool is_cpu = !name || strcmp(name, "cpu") == 0;
    if (!is_cpu && !names_cuda(name)) {
        return VN_FAIL(err, VN_ERROR_DEVICE,
                       "unknown device \"%.64s\"; devices are \"cpu\", \"cuda\" and \"cuda:N\"",
                       name);
    }
    if (!is_cpu && !vn_reference_is_active()) return find_gpu(name, out, err);
    *out = vn_reference_is_active() ? &vn_reference_device : &vn_cpu_device;
    return VN_OK;
}

const char *vn_device_at(int index) {
    if (index <= 0) return index == 0 ? vn_cpu_device.name : NULL;
    const char *reason = NULL;
    const vn_plugin *plugin = vn_plugin_load(&reason);
    return plugin && index <= plugin->device_count ? plugin->device_at(index - 1)->name : NULL;
}

void vn_trim_devices(void) {
    const vn_plugin *plugin = vn_plugin_loaded();
    if (plugin) plugin->trim();
}

/* The CPU has finished an op by the time it returns. */
vn_status vn_synchronize(vn_error *err) {
    const vn_plugin *plugin = vn_plugin_loaded();
    return plugin ? plugin->synchronize(err) : VN_OK;
}

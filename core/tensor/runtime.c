/* Devices and process-wide settings. */
#include <inttypes.h>
#include <string.h>

#include "tensor/backend.h"
#include "tensor/error.h"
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

vn_status vn_device_find(const char *name, const vn_device **out, vn_error *err) {
    if (!name || strcmp(name, "cpu") == 0) {
        *out = vn_reference_is_active() ? &vn_reference_device : &vn_cpu_device;
        return VN_OK;
    }
    if (names_cuda(name)) {
        return VN_FAIL(err, VN_ERROR_DEVICE,
                       "\"%.64s\" is not available: this build has no CUDA backend", name);
    }
    return VN_FAIL(err, VN_ERROR_DEVICE,
                   "unknown device \"%.64s\"; devices are \"cpu\", \"cuda\" and \"cuda:N\"", name);
}

const char *vn_device_at(int index) { return index == 0 ? vn_cpu_device.name : NULL; }

vn_status vn_synchronize(vn_error *err) {
    (void)err; /* the CPU has finished an op by the time it returns */
    return VN_OK;
}

vn_status vn_set_threads(int64_t count, vn_error *err) {
    if (count < 1 || count > VN_MAX_THREADS) {
        return VN_FAIL(err, VN_ERROR_VALUE, "the number of threads is from 1 to %d, not %" PRId64,
                       VN_MAX_THREADS, count);
    }
    vn_host_set_threads((int)count);
    return VN_OK;
}

vn_status vn_runtime_describe(vn_runtime_info *out, vn_error *err) {
    *out = (vn_runtime_info){.version = VN_VERSION, .built_with_cuda = false};
    return vn_host_describe(out, err);
}

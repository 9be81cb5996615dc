/* The public face of the process's settings. */
#include "vernier/runtime.h"

#include <inttypes.h>

#include "cpu/host.h"
#include "tensor/error.h"

vn_status vn_set_threads(int64_t count, vn_error *err) {
    if (count < 1 || count > VN_MAX_THREADS) {
        return VN_FAIL(err, VN_ERROR_VALUE, "the number of threads is from 1 to %d, not %" PRId64,
                       VN_MAX_THREADS, count);
    }
    vn_host_choose_threads((int)count);
    vn_host_set_library_threads((int)count);
    return VN_OK;
}

vn_status vn_runtime_describe(vn_runtime_info *out, vn_error *err) {
    *out = (vn_runtime_info){
        .version = VN_VERSION, .threads = vn_host_threads(), .built_with_cuda = VN_WITH_CUDA};
    return vn_host_describe(out, err);
}

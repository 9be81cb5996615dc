/* Finding and loading the CUDA plugin. */
#include "tensor/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/error.h"

static vn_plugin plugin;
static vn_error failure;
static atomic_bool is_loaded;

static char folder[PATH_MAX];

/* The loader may know the library by a relative path, which the process can later leave. */
__attribute__((constructor)) static void find_folder(void) {
    Dl_info library;
    if (VN_WITH_CUDA && dladdr(&plugin, &library) && realpath(library.dli_fname, folder)) {
        *strrchr(folder, '/') = '\0';
    }
}

static vn_status open_plugin(vn_error *err) {
    if (!VN_WITH_CUDA) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "vernier was built without the CUDA toolkit");
    }
    /* The toolkit's libraries take a second and 160 MB to load, so the driver is looked for first.
     */
    if (!dlopen("libcuda.so.1", RTLD_LAZY)) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "there is no NVIDIA driver (%.512s)", dlerror());
    }
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/libvernier-cuda.so", folder);
    void *library = dlopen(path, RTLD_NOW);
    vn_plugin_opener *open = library ? (vn_plugin_opener *)dlsym(library, "vn_plugin_open") : NULL;
    if (!open) {
        return VN_FAIL(err, VN_ERROR_DEVICE,
                       "the CUDA backend or the toolkit's libraries cannot be loaded (%.1024s)",
                       dlerror());
    }
    return open(VN_VERSION, &plugin, err);
}

static void load_once(void) { atomic_store(&is_loaded, open_plugin(&failure) == VN_OK); }

const vn_plugin *vn_plugin_load(const char **reason) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    *reason = failure.message;
    return vn_plugin_loaded();
}

const vn_plugin *vn_plugin_loaded(void) { return atomic_load(&is_loaded) ? &plugin : NULL; }

/* Comes before the backend's kernels when they are compiled for the simulator. */
#ifndef LAUNCHER_DEVICE_HPP
#define LAUNCHER_DEVICE_HPP

/* The kernels then take their portable conversions, which hold no PTX. */
#undef __CUDA_ARCH__

#define LAUNCHABLE(name)                                                                           \
    extern "C" __attribute__((visibility("default"))) void stage_##name(const void *arguments) {   \
        stage_with(name, arguments);                                                               \
    }

template <class Arguments>
static void stage_with(void (*kernel)(Arguments), const void *arguments) {
    static_assert(sizeof(Arguments) <= 4096, "the limit on a kernel's parameters");
    kernel(*(const Arguments *)arguments);
}

#endif

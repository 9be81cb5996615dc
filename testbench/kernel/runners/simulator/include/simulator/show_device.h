/* Undoes hide_device.h. */
#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDA_ARCH_LIST__")
#pragma pop_macro("__device__")
#pragma pop_macro("__constant__")

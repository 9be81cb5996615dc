/* A header of the toolkit that follows sees a host compiler, and so holds no PTX. show_device.h
 * undoes this. */
#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#pragma push_macro("__CUDA_ARCH_LIST__")
#pragma push_macro("__device__")
#pragma push_macro("__constant__")
#undef __CUDACC__
#undef __CUDA_ARCH__
#undef __CUDA_ARCH_LIST__
#undef __device__
#undef __constant__
#define __device__
#define __constant__

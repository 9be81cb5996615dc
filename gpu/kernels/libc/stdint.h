/* NVRTC has no C library. This stands for the little of it that shared headers include. */
#ifndef VN_GPU_KERNELS_STDINT_H
#define VN_GPU_KERNELS_STDINT_H

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;

#endif

/* The toolkit's __nv_bfloat16, with the functions that only device code has. */
#pragma once

/* clang-format off */
#include "simulator/hide_device.h"
#include <cuda_fp16.h>
#include_next <cuda_bf16.h>
#include "simulator/show_device.h"
/* clang-format on */

#define VNS_HALF __nv_bfloat16
#define VNS_PAIR __nv_bfloat162
#define VNS_FROM_DOUBLE __double2bfloat16
#define VNS_TO_INTEGER_NAME(integer, mode) __bfloat162##integer##_##mode
#include "simulator/halves.h"

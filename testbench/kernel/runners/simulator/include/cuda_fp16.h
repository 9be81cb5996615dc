/* The toolkit's __half, with the functions that only device code has. */
#pragma once

/* clang-format off */
#include "simulator/hide_device.h"
#include_next <cuda_fp16.h>
#include "simulator/show_device.h"
/* clang-format on */

#define VNS_HALF __half
#define VNS_PAIR __half2
#define VNS_FROM_DOUBLE __double2half
#define VNS_TO_INTEGER_NAME(integer, mode) __half2##integer##_##mode
#include "simulator/halves.h"

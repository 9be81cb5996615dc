/* CUB's collectives for blocks and warps, and its simplest ones for the device. They give what CUB
 * documents, by other means. */
#pragma once

#include <cuda/std/functional>
#include <cuda/std/utility>
#include <cuda_bf16.h>

#include <simulator/hide_names.h>

#include "../simulator/cub_device.h"
#include "../simulator/cub_moving.h"

#define CUB_VERSION 300000

#include <simulator/show_names.h>

/* Stands in for PyTorch's headers, so that the kernels and plain launchers of an extension can be
 * checked. Once it has seen the marker below, the translation leaves out whatever uses PyTorch. */
#pragma once

#include <algorithm>
#include <cuda_bf16.h>
#include <iostream>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace at::cuda {
inline cudaStream_t getCurrentCUDAStream(int = -1) { return nullptr; }
} // namespace at::cuda
namespace c10::cuda {
using at::cuda::getCurrentCUDAStream;
}
namespace torch {}

#define TORCH_CHECK(condition, ...)                                                                \
    ((condition) ? (void)0 : vns_raise("crash", "this check fails: " #condition))
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define CUDA_KERNEL_ASSERT TORCH_CHECK
#define C10_CUDA_CHECK(call) TORCH_CHECK((call) == cudaSuccess)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define C10_HOST_DEVICE
#define C10_DEVICE
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1 __launch_bounds__
#define C10_LAUNCH_BOUNDS_2 __launch_bounds__

#define PYBIND11_MODULE(...) void(torch::module)
#define TORCH_LIBRARY PYBIND11_MODULE
#define TORCH_LIBRARY_IMPL PYBIND11_MODULE
#define TORCH_LIBRARY_FRAGMENT PYBIND11_MODULE

__device__ void vns_pytorch_follows();

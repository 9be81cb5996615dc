/* Faults, for n = 256. The comment before each gives its kind, then words of the report. @ stands
 * for the file and number of each following line that ends in "here". */
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "common.cuh"

#define BY_KERNEL(name, ...)                                                                       \
    __global__ void name(const float *x, float *y, int n);                                         \
    SAMPLE(fault_##name) { clear(y, n), name<<<__VA_ARGS__>>>(x, y, n); }                          \
    __global__ void name(const float *x, float *y, int n)

// race: __shared__ tile | @ | no barrier
BY_KERNEL(no_barrier, 2, THREADS) {
    __shared__ float tile[THREADS];
    tile[threadIdx.x] = own(x, n);          // here
    y[position()] = tile[threadIdx.x ^ 64]; // here
}

// race: @ | lockstep
BY_KERNEL(lockstep, 1, 32) {
    __shared__ volatile float tile[32];
    tile[threadIdx.x] = own(x, n);         // here
    y[position()] = tile[threadIdx.x ^ 1]; // here
}

// race: lockstep
BY_KERNEL(half_a_warp_synchronised, 1, 32) {
    __shared__ float tile[32];
    tile[threadIdx.x] = own(x, n);
    __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
    y[position()] = tile[threadIdx.x ^ 16];
}

// race: lockstep
BY_KERNEL(shuffle_for_a_fence, 1, 32) {
    __shared__ float tile[32];
    tile[threadIdx.x] = own(x, n);
    const float total = warp_sum(1);
    y[position()] = total + tile[threadIdx.x ^ 1];
}

// race: y[0] | two blocks
BY_KERNEL(plain_sum, 2, 1) { *y += x[blockIdx.x]; }

// race: writes y[0] | writes it
BY_KERNEL(unequal_stores, 1, 2) { *y = threadIdx.x + 1; }

// race: atomically | @
BY_KERNEL(read_beside_atomics, 2, 32) {
    y[1 + position()] = *y; // here
    atomicAdd(y, 1);        // here
}

// race: its own block only
BY_KERNEL(atomic_of_a_block, 2, 1) { atomicAdd_block(y, 1.0f); }

// race: two blocks
BY_KERNEL(ticket_without_a_fence, 2, 1) {
    y[1 + blockIdx.x] = 1;
    if (atomicAdd(y, 1) == 1) y[3] = y[1] + y[2];
}

// race: two blocks
BY_KERNEL(fence_of_a_block, 2, 1) {
    y[1 + blockIdx.x] = 1;
    __threadfence_block();
    if (atomicAdd(y, 1) == 1) y[3] = y[1] + y[2];
}

// race: two blocks
BY_KERNEL(volatile_flag, 2, 1) {
    volatile float *v = y;
    if (blockIdx.x == 0) v[1] = 5, v[0] = 1;
    while (v[0] == 0) continue;
    v[2 + blockIdx.x] = v[1];
}

// race: __shared__ storage
BY_KERNEL(storage_used_again, 1, THREADS) {
    using Block = cub::BlockReduce<float, THREADS>;
    __shared__ Block::TempStorage storage;
    const float first = Block(storage).Sum(own(x, n));
    y[position()] = first + Block(storage).Sum(1);
}

// race: not awaited | @
BY_KERNEL(copy_not_awaited, 1, 32) {
    __shared__ float tile[32];
    __pipeline_memcpy_async(&tile[threadIdx.x], &x[threadIdx.x], 4); // here
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    y[position()] = tile[threadIdx.x]; // here
}

// race: another stream | no event
SAMPLE(fault_no_event) {
    cudaStream_t first, second;
    cudaStreamCreate(&first), cudaStreamCreate(&second);
    fill<<<2, THREADS, 0, first>>>(y, n, 1.0f);
    cudaMemcpyAsync(y, x, n * sizeof *y, cudaMemcpyDeviceToDevice, second);
}

// race: host code reads
SAMPLE(fault_host_does_not_wait) {
    float *managed;
    cudaMallocManaged(&managed, sizeof *managed);
    clear(managed);
    fill<<<2, THREADS>>>(y, n, *managed);
}

// divergent barrier: @ | passes by
BY_KERNEL(barrier_in_a_branch, 1, THREADS) {
    if (threadIdx.x < 64) __syncthreads(); // here
    y[position()] = 1;
}

// divergent barrier: @
BY_KERNEL(two_barriers, 1, THREADS) {
    if (threadIdx.x < 64) {
        __syncthreads(); // here
    } else {
        __syncthreads(); // here
    }
}

// warp mask: leaves out its own lane
BY_KERNEL(not_in_its_mask, 1, 32) { y[position()] = __shfl_sync(0xffff, 1, 0); }

// warp mask: never does | the barrier
BY_KERNEL(mask_too_wide, 1, 32) {
    if (threadIdx.x < 16) y[position()] = __ballot_sync(ALL, 1);
    __syncthreads();
}

// warp mask: has exited | @
BY_KERNEL(maximum_of_exited_lanes, 1, 32) {
    if (threadIdx.x >= 20) return;
    y[position()] = fmaxf(own(x, n), __shfl_xor_sync(ALL, own(x, n), 16)); // here
}

// uninitialised memory: __shared__ counts | @
BY_KERNEL(counts_not_cleared, 1, 32) {
    __shared__ float spare[32];
    __shared__ int counts[2];
    y[64 + threadIdx.x] = (__float_as_int(spare[threadIdx.x]) & (n - 256)) + 1;
    atomicAdd(&counts[threadIdx.x % 2], 1); // here
    __syncthreads();
    y[position()] = counts[0];
}

// uninitialised memory: allocated at | @
SAMPLE(fault_workspace_not_written) {
    float *work;
    cudaMalloc(&work, n * sizeof *work);                          // here
    cudaMemcpy(y, work, n * sizeof *y, cudaMemcpyDeviceToDevice); // here
}

// out-of-bounds write: byte 4096 of __shared__ tile
BY_KERNEL(past_static_shared, 1, 1) {
    __shared__ float tile[1024], next[1024];
    tile[4 * n] = next[n] = 1;
}

// out-of-bounds read: byte 16 of the dynamic shared memory
BY_KERNEL(past_dynamic_shared, 1, 1, 16) {
    extern __shared__ float tile[];
    *y = tile[4];
}

__constant__ float table[4];

// out-of-bounds read: byte 16 of table
BY_KERNEL(past_a_constant, 1, 1) { *y = table[n / 64]; }

// out-of-bounds read: x[256] | @
BY_KERNEL(past_an_input, 1, 1) { *y = x[n]; } // here

// out-of-bounds write: y[256]
SAMPLE(fault_fill_too_long) { cudaMemset(y, 0, (n + 1) * sizeof *y); }

// out-of-bounds write: after it was freed
SAMPLE(fault_use_after_free) {
    float *stale = Scratch<float>(1).at;
    clear(stale);
}

// changed input: x[3]
BY_KERNEL(writes_an_input, 1, 1) { ((float *)x)[3] = 0; }

// misaligned access: alignment of 16 | @
BY_KERNEL(vector_off_its_boundary, 1, 1) {
    const float4 v = *(const float4 *)(x + n / 128); // here
    *y = v.x + v.w;
}

// misaligned access: stride
BY_KERNEL(odd_stride, 1, 32) {
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> c;
    nvcuda::wmma::load_matrix_sync(c, x, 15, nvcuda::wmma::mem_row_major);
}

// invalid launch: 1024 threads
BY_KERNEL(block_too_large, 1, dim3(64, 32)) {}

// invalid launch: 65535
BY_KERNEL(grid_too_tall, dim3(1, 65536), 1) {}

// invalid launch: cudaFuncSetAttribute
BY_KERNEL(static_and_dynamic_shared, 1, 1, 40000) {
    __shared__ float tile[4000];
    tile[n] = 1;
}

// invalid launch: cudaLaunchCooperativeKernel
BY_KERNEL(plain_grid_barrier, 2, 1) { cooperative_groups::this_grid().sync(); }

__global__ void __launch_bounds__(64, 2) bounded() {}

// invalid launch: __launch_bounds__ allow 64 | @
SAMPLE(fault_past_its_bounds) { bounded<<<1, THREADS>>>(); } // here

// invalid launch: lda is 8
SAMPLE(fault_leading_dimension) {
    const float one = 1;
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 16, 16, 16, &one, x, 8, x, 16, &one, y, 16);
}

// host pointer: the host's memory
SAMPLE(fault_heap_of_the_host) { clear((float *)calloc(n, sizeof(float))); }

// host pointer: the host's memory
SAMPLE(fault_stack_of_the_host) {
    float total = 1;
    clear(&total);
}

// host pointer: host code reads x[0] | @
SAMPLE(fault_host_reads_the_device) { fill<<<2, THREADS>>>(y, n, *x); } // here

// host pointer: direction
SAMPLE(fault_wrong_direction) { cudaMemcpy(y, x, n * sizeof *y, cudaMemcpyDeviceToHost); }

__device__ float on_the_device[1];
__managed__ float on_both[1];

// host pointer: host code reads byte 0 of on_the_device
SAMPLE(fault_host_reads_a_symbol) { fill<<<2, THREADS>>>(y, n, *on_the_device); }

// host pointer: gives a kernel the address of on_the_device | @
SAMPLE(fault_symbol_as_an_argument) {
    fill<<<1, 1>>>(on_the_device, 1); // here
}

// race: host code reads byte 0 of on_both
SAMPLE(fault_managed_variable_not_awaited) {
    clear(on_both);
    fill<<<2, THREADS>>>(y, n, *on_both);
}

// hang: Blocks start in any order
BY_KERNEL(waits_for_every_block, 1000, 1) {
    for (atomicAdd(y, 1); atomicAdd(y, 0) < gridDim.x;) continue;
}

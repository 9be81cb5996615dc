/* Sound ways to set y[0] to the sum of x. */
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

#include "common.cuh"

namespace cg = cooperative_groups;

#define BY_KERNEL(name)                                                                            \
    __global__ void name##_kernel(const float *x, float *y, int n);                                \
    SAMPLE(sum_##name) {                                                                           \
        clear(y);                                                                                  \
        name##_kernel<<<blocks_for(n), THREADS, THREADS * sizeof(float)>>>(x, y, n);               \
    }                                                                                              \
    __global__ void __launch_bounds__(THREADS) name##_kernel(const float *x, float *y, int n)

BY_KERNEL(by_shuffles) {
    const float total = block_sum(own(x, n));
    if (threadIdx.x == 0) atomicAdd(y, total);
}

template <class T> __device__ T *dynamic_shared() {
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T *>(bytes);
}

BY_KERNEL(with_threads_that_return) {
    float *parts = dynamic_shared<float>();
    parts[threadIdx.x] = own(x, n);
    for (int step = THREADS / 2; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x >= step) return;
        parts[threadIdx.x] += parts[threadIdx.x + step];
    }
    atomicAdd(y, parts[0]);
}

BY_KERNEL(in_part_of_a_warp) {
    __shared__ alignas(16) float parts[THREADS], unused[3];
    parts[threadIdx.x] = own(x, n);
    __syncthreads();
    if (threadIdx.x >= 8) return;
    float v = 0;
    for (int i = threadIdx.x; i < THREADS; i += 8) v += parts[i];
    for (int step = 4; step > 0; step /= 2) v += __shfl_down_sync(0xff, v, step);
    if (threadIdx.x == 0) atomicAdd(y, v);
}

BY_KERNEL(by_swaps) {
    unsigned *bits = (unsigned *)y, old = *bits, assumed;
    if (own(x, n) == 0) return;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __float_as_uint(__uint_as_float(assumed) + own(x, n)));
    } while (old != assumed);
}

__device__ int lock;

BY_KERNEL(under_a_lock) {
    if (position() % 16 != 0) return;
    while (atomicCAS(&lock, 0, 1) != 0) continue;
    __threadfence();
    for (int i = position(); i < min(position() + 16, n); i++) *y += x[i];
    __threadfence();
    atomicExch(&lock, 0);
}

BY_KERNEL(in_tiles) {
    const auto tile = cg::tiled_partition<8>(cg::tiled_partition<32>(cg::this_thread_block()));
    const float total = cg::reduce(tile, own(x, n), cg::plus<float>());
    if (tile.thread_rank() == 0)
        cuda::atomic_ref<float, cuda::thread_scope_device>(*y).fetch_add(total);
}

BY_KERNEL(in_coalesced_groups) {
    if (own(x, n) == 0) return;
    const cg::coalesced_group active = cg::coalesced_threads();
    const float total = cg::reduce(active, own(x, n), cg::plus<float>());
    if (active.thread_rank() == 0) atomicAdd(y, total);
}

BY_KERNEL(by_cub) {
    using Block = cub::BlockReduce<float, THREADS>;
    using Warp = cub::WarpReduce<float, 16>;
    __shared__ typename Block::TempStorage storage;
    __shared__ Warp::TempStorage warps[THREADS / 16];
    const float half = Block(storage).Sum(own(x, n) / 2);
    __syncthreads();
    const float part = Warp(warps[threadIdx.x / 16]).Sum(own(x, n) / 2);
    const float rest = Block(storage).Reduce(threadIdx.x % 16 ? 0 : part, cuda::std::plus<>());
    if (threadIdx.x == 0) atomicAdd(y, half + rest);
}

__device__ int in_block(int n) { return max(0, min(THREADS, n - (int)blockIdx.x * THREADS)); }

BY_KERNEL(after_primitive_copies) {
    __shared__ float tile[THREADS];
    if (position() < n) __pipeline_memcpy_async(&tile[threadIdx.x], &x[position()], 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    if ((threadIdx.x ^ 33) < in_block(n)) atomicAdd(y, tile[threadIdx.x ^ 33]);
}

BY_KERNEL(after_a_group_copy) {
    __shared__ float tile[THREADS];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, x + blockIdx.x * THREADS, in_block(n) * sizeof(float));
    cg::wait(block);
    if (threadIdx.x < in_block(n)) atomicAdd(y, tile[threadIdx.x]);
}

BY_KERNEL(after_a_split_barrier) {
    __shared__ float tile[THREADS];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    const cg::thread_block block = cg::this_thread_block();
    if (threadIdx.x == 0) init(&barrier, THREADS);
    block.sync();
    cuda::memcpy_async(block, tile, x + blockIdx.x * THREADS, in_block(n) * sizeof(float), barrier);
    barrier.arrive_and_wait();
    if (threadIdx.x < in_block(n)) atomicAdd(y, tile[threadIdx.x]);
}

__global__ void pipelined(const float *x, float *y, int n) {
    __shared__ float tiles[2][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    const cg::thread_block block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    const int count = (n + THREADS - 1) / THREADS;
    float v = 0;
    for (int used = 0, fetched = 0; used < count; used++) {
        for (; fetched < min(count, used + 2); fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % 2], x + fetched * THREADS,
                               min(THREADS, n - fetched * THREADS) * sizeof(float), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        if (used * THREADS + threadIdx.x < n) v += tiles[used % 2][threadIdx.x];
        pipeline.consumer_release();
    }
    *y = block_sum(v); /* every thread stores the same value */
}

SAMPLE(sum_through_a_pipeline) { pipelined<<<1, THREADS>>>(x, y, n); }

__device__ unsigned tickets = 0;

template <bool ALL_FENCE>
__global__ void last_block(const float *x, float *parts, float *y, int n) {
    __shared__ bool is_last;
    const float total = block_sum(own(x, n));
    if (threadIdx.x == (ALL_FENCE ? 77 : 0)) parts[blockIdx.x] = total;
    if (ALL_FENCE) __threadfence(), __syncthreads();
    if (threadIdx.x == 0) {
        if (!ALL_FENCE) __threadfence();
        is_last = atomicInc(&tickets, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    const float all = block_sum(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
    if (threadIdx.x == 0) *y = all, tickets = 0;
}

SAMPLE(sum_in_the_last_block) {
    last_block<false><<<blocks_for(n), THREADS>>>(x, Scratch<float>(THREADS).at, y, n);
}

SAMPLE(sum_in_the_last_block_after_every_fence) {
    Scratch<float> parts(THREADS);
    last_block<true><<<blocks_for(n), THREADS>>>(x, parts.at, y, n);
}

__global__ void whole_grid(const float *x, float *parts, float *y, int n) {
    const cg::grid_group grid = cg::this_grid();
    parts[blockIdx.x] = block_sum(own(x, n));
    grid.sync();
    const float total = block_sum(threadIdx.x < gridDim.x ? parts[threadIdx.x] : 0);
    if (grid.thread_rank() == 0) *y = total;
}

SAMPLE(sum_across_a_grid_barrier) {
    Scratch<float> parts(THREADS);
    void *arguments[] = {&x, &parts.at, &y, &n};
    CHECK(cudaLaunchCooperativeKernel((void *)whole_grid, blocks_for(n), THREADS, arguments));
}

__constant__ float scale;
extern __shared__ float large[];

__global__ void scaled(const float *x, float *y, int n) {
    large[20000 + threadIdx.x] = scale * own(x, n);
    atomicAdd(y, large[20000 + threadIdx.x] / 2);
}

SAMPLE(sum_on_two_streams) {
    const float two = 2;
    cudaStream_t first, second;
    cudaEvent_t cleared;
    float *pinned;
    CHECK(cudaMemcpyToSymbol(scale, &two, sizeof two));
    CHECK(cudaFuncSetAttribute(scaled, cudaFuncAttributeMaxDynamicSharedMemorySize, 90000));
    CHECK(cudaMallocHost(&pinned, sizeof *pinned));
    CHECK(cudaStreamCreate(&first));
    CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&cleared));
    CHECK(cudaMemsetAsync(y, 0, sizeof *y, first));
    CHECK(cudaEventRecord(cleared, first));
    CHECK(cudaStreamWaitEvent(second, cleared));
    scaled<<<blocks_for(n), THREADS, 90000, second>>>(x, y, n);
    CHECK(cudaMemcpyAsync(pinned, y, sizeof *y, cudaMemcpyDeviceToHost, second));
    CHECK(cudaStreamSynchronize(second));
    fill<<<1, 1>>>(y, 1, *pinned);
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaEventDestroy(cleared));
    CHECK(cudaStreamDestroy(first));
    CHECK(cudaStreamDestroy(second));
}

SAMPLE(sum_by_the_device) {
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, x, y, n));
    Scratch<char> storage(bytes);
    CHECK(cub::DeviceReduce::Sum(storage.at, bytes, x, y, n));
}

/* Neither is reached from a sample, so neither is refused. */
__global__ void lane_of(unsigned *lane) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*lane)); }

int main() {
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    lane_of<<<1, 1>>>(NULL);
}

/* Sound ways to set y to the running sums of x. */
#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>
#include <cub/cub.cuh>
#include <cuda/atomic>

#include "common.cuh"

namespace cg = cooperative_groups;

__device__ float scan_block(float v, float *total) {
    __shared__ float of_warp[THREADS / 32];
    v = cg::inclusive_scan(cg::tiled_partition<32>(cg::this_thread_block()), v);
    if (threadIdx.x % 32 == 31) of_warp[threadIdx.x / 32] = v;
    __syncthreads();
    *total = 0;
    for (int warp = 0; warp < THREADS / 32; *total += of_warp[warp++]) {
        if (warp == threadIdx.x / 32) v += *total;
    }
    return v;
}

enum Flags { ATOMICS, VOLATILE, RELEASE };
enum { NOTHING, PARTIAL, WHOLE };

template <Flags HOW> __device__ void publish(int *flag, int state) {
    if (HOW == RELEASE)
        return cuda::atomic_ref<int>(*flag).store(state, cuda::memory_order_release);
    __threadfence();
    if (HOW == ATOMICS) atomicExch(flag, state);
    if (HOW == VOLATILE) *(volatile int *)flag = state;
}

template <Flags HOW> __device__ int await(int *flag) {
    int state = NOTHING;
    while (state == NOTHING) {
        state = HOW == ATOMICS    ? atomicAdd(flag, 0)
                : HOW == VOLATILE ? *(volatile int *)flag
                                  : cuda::atomic_ref<int>(*flag).load(cuda::memory_order_acquire);
    }
    if (HOW != RELEASE) __threadfence();
    return state;
}

/* Blocks take tickets, so each waits only for blocks that have started. */
template <Flags HOW>
__global__ void look_back(const float *x, float *y, int n, int *flags, float2 *sums) {
    __shared__ int tile;
    __shared__ float before;
    if (threadIdx.x == 0) tile = atomicAdd(&flags[gridDim.x], 1);
    __syncthreads();
    const int i = tile * THREADS + threadIdx.x;
    float total;
    const float v = scan_block(i < n ? x[i] : 0, &total);
    if (threadIdx.x == 0) {
        sums[tile].x = total;
        publish<HOW>(&flags[tile], PARTIAL);
        before = 0;
        for (int other = tile - 1, state = PARTIAL; other >= 0 && state == PARTIAL; other--) {
            state = await<HOW>(&flags[other]);
            before += state == WHOLE ? sums[other].y : sums[other].x;
        }
        sums[tile].y = before + total;
        publish<HOW>(&flags[tile], WHOLE);
    }
    __syncthreads();
    if (i < n) y[i] = before + v;
}

template <Flags HOW> void launch(const float *x, float *y, int n) {
    Scratch<int> flags(blocks_for(n) + 1);
    Scratch<float2> sums(blocks_for(n));
    look_back<HOW><<<dim3(blocks_for(n)), THREADS>>>(x, y, n, flags.at, sums.at);
}

SAMPLE(scan_looking_back_by_atomics) { launch<ATOMICS>(x, y, n); }
SAMPLE(scan_looking_back_by_fenced_flags) { launch<VOLATILE>(x, y, n); }
SAMPLE(scan_looking_back_by_release) { launch<RELEASE>(x, y, n); }

struct Carry {
    float sum;
    __device__ float operator()(float total) { return (sum += total) - total; }
};

__global__ void by_cub(const float *x, float *y, int n) {
    using Load = cub::BlockLoad<float, THREADS, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<float, THREADS>;
    using Sort = cub::BlockRadixSort<int, THREADS, 2, float>;
    using Store = cub::BlockStore<float, THREADS, 2, cub::BLOCK_STORE_STRIPED>;
    __shared__ union {
        Load::TempStorage load;
        Scan::TempStorage scan;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } storage;
    Carry carry = {0};
    for (int start = 0; start < n; start += 2 * THREADS) {
        float items[2];
        int keys[2] = {-2 * (int)threadIdx.x, -2 * (int)threadIdx.x - 1};
        Load(storage.load).Load(x + start, items, n - start, 0.0f);
        __syncthreads();
        Scan(storage.scan).InclusiveSum(items, items, carry);
        __syncthreads();
        Sort(storage.sort).SortDescendingBlockedToStriped(keys, items);
        __syncthreads();
        Store(storage.store).Store(y + start, items, n - start);
    }
}

SAMPLE(scan_by_cub) { by_cub<<<1, THREADS>>>(x, y, n); }

__global__ void by_one_warp(const float *x, float *y, int n) {
    __shared__ cub::WarpScan<float>::TempStorage storage;
    float before = 0, v, total;
    for (int i = threadIdx.x; i < (n + 31) / 32 * 32; i += 32, before += total) {
        cub::WarpScan<float>(storage).ExclusiveSum(i < n ? x[i] : 0, v, total);
        __syncwarp();
        if (i < n) y[i] = before + v + x[i];
    }
}

SAMPLE(scan_by_one_warp) { by_one_warp<<<1, 32>>>(x, y, n); }

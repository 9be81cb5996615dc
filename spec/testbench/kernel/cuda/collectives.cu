/* What cooperative groups, CUB and Thrust document. y[0] is the line of a value that differs, or 0.
 */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_shuffle.cuh>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/semaphore>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "common.cuh"

namespace cg = cooperative_groups;

struct Less {
    __host__ __device__ bool operator()(int a, int b) const { return a < b; }
};

__global__ void __launch_bounds__(THREADS) of_groups(const float *x, float *y) {
    __shared__ int passed[THREADS], total, guarded;
    __shared__ float copied;
    __shared__ __mbarrier_t barrier;
    __shared__ alignas(8) char room[sizeof(cuda::binary_semaphore<cuda::thread_scope_block>)];
    const int t = threadIdx.x;
    auto *lock = (cuda::binary_semaphore<cuda::thread_scope_block> *)room;
    if (t == 0) {
        total = guarded = 0;
        new (lock) cuda::binary_semaphore<cuda::thread_scope_block>(1);
        __mbarrier_init(&barrier, THREADS);
    }
    __syncthreads();

    auto half = cg::tiled_partition<THREADS / 2>(cg::this_thread_block());
    passed[t] = t;
    half.sync();
    EXPECT(passed[t ^ 32] == (t ^ 32) && half.meta_group_rank() == t / 64);
    EXPECT(cg::reduce(half, t, cg::greater<int>()) == (t | 63) &&
           half.shfl(t, 40) == t / 64 * 64 + 40);
    EXPECT(cg::exclusive_scan(half, 2) == t % 64 * 2 && half.any(t == 70) == (t >= 64));

    auto warp = cg::tiled_partition<32>(half);
    cuda::atomic_ref<int, cuda::thread_scope_block> shared_total(total);
    EXPECT(cg::exclusive_scan_update(warp, shared_total, 1) % 32 == t % 32);
    cg::reduce_update_async(warp, shared_total, 2, cg::plus<int>());
    if (t % 32 == 0) lock->acquire(), guarded++, lock->release();

    if (t == 5) __pipeline_memcpy_async(&copied, x, sizeof copied), __pipeline_arrive_on(&barrier);
    const __mbarrier_token_t phase = __mbarrier_arrive(&barrier);
    while (!__mbarrier_test_wait(&barrier, phase)) continue;
    EXPECT(copied == 1 && guarded == THREADS / 32 && total == 3 * THREADS);
    EXPECT(__isShared(&total) && __isGlobal(x));
}

SAMPLE(collectives_of_groups) {
    int blocks, threads;
    CHECK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, of_groups));
    clear(y);
    of_groups<<<1, threads>>>(x, y);
}

#define WITH(...)                                                                                  \
    __syncthreads();                                                                               \
    __VA_ARGS__(reinterpret_cast<__VA_ARGS__::TempStorage &>(storage))

__global__ void of_cub(float *y) {
    __shared__ alignas(16) char storage[4096];
    __shared__ unsigned counts[4];
    const int t = threadIdx.x, lane = t % 32;
    int own[2] = {2 * t, 2 * t + 1}, thirds[2] = {2 * t / 3, (2 * t + 1) / 3}, out[2], tails[2];
    int backwards[2] = {127 - own[0], 127 - own[1]}, bins[2] = {t % 4, 3};

    WITH(cub::BlockExchange<int, 64, 2>).BlockedToWarpStriped(own, out);
    EXPECT(out[1] == t / 32 * 64 + 32 + lane);
    WITH(cub::BlockExchange<int, 64, 2>).WarpStripedToBlocked(out);
    EXPECT(out[1] == own[1]);
    WITH(cub::BlockExchange<int, 64, 2>).ScatterToStriped(own, out, backwards);
    EXPECT(out[1] == 63 - t);
    WITH(cub::BlockDiscontinuity<int, 64>)
        .FlagHeadsAndTails(out, tails, thirds, cuda::std::not_equal_to<>());
    EXPECT(out[0] == (own[0] % 3 == 0) && tails[1] == (own[1] % 3 == 2 || t == 63));
    WITH(cub::BlockDiscontinuity<int, 64>).FlagHeads(out, thirds, cuda::std::not_equal_to<>(), 0);
    EXPECT(out[0] == (own[0] % 3 == 0 && t > 0));
    WITH(cub::BlockAdjacentDifference<int, 64>).SubtractLeft(own, out, cuda::std::minus<>(), -5);
    EXPECT(out[0] == (t ? 1 : 5) && out[1] == 1);
    WITH(cub::BlockAdjacentDifference<int, 64>).SubtractRight(own, out, cuda::std::minus<>());
    EXPECT(out[1] == (t < 63 ? -1 : 127));
    WITH(cub::BlockShuffle<int, 64>).Rotate(t, out[0], 3);
    EXPECT(out[0] == (t + 3) % 64);
    WITH(cub::BlockHistogram<int, 64, 2, 4>).Histogram(bins, counts);
    WITH(cub::BlockMergeSort<int, 64, 2, int>).Sort(backwards, own, Less());
    EXPECT(backwards[1] == 2 * t + 1 && own[1] == 126 - 2 * t && counts[3] == 80);

    __shared__ cub::WarpMergeSort<int, 2>::TempStorage of_sort[2];
    __shared__ cub::WarpExchange<int, 2>::TempStorage of_exchange[2];
    __shared__ cub::WarpReduce<int>::TempStorage of_sum[2];
    cub::WarpMergeSort<int, 2>(of_sort[t / 32]).Sort(own, Less());
    cub::WarpExchange<int, 2>(of_exchange[t / 32]).BlockedToStriped(own, out);
    EXPECT(out[1] == (t < 32 ? 96 : 32) + lane);
    const int sum = cub::WarpReduce<int>(of_sum[t / 32]).HeadSegmentedSum(lane, lane % 4 == 0);
    EXPECT(lane % 4 || sum == 4 * lane + 6);
}

SAMPLE(collectives_of_cub) {
    clear(y);
    of_cub<<<1, 64>>>(y);
}

#define ON_HOST(condition)                                                                         \
    if (!(condition)) fill<<<1, 1>>>(y, 1, (float)__LINE__)

struct IsOdd {
    __host__ __device__ bool operator()(int a) const { return a % 2; }
};

struct AddSecond {
    template <class Row> __device__ void operator()(Row row) const {
        thrust::get<0>(row) += thrust::get<1>(row);
    }
};

SAMPLE(collectives_of_thrust) {
    clear(y);
    const thrust::host_vector<int> given = std::vector<int>{3, 1, 2, 1};
    thrust::device_vector<int> keys = given, values(4);
    thrust::sequence(values.begin(), values.end(), 10);
    thrust::stable_sort_by_key(keys.begin(), keys.end(), values.begin());
    ON_HOST(keys[3] == 3 && values[1] == 13 && thrust::reduce(keys.begin(), keys.end()) == 7);
    ON_HOST(thrust::max_element(values.begin(), values.end()) - values.begin() == 1);
    ON_HOST(thrust::count_if(keys.begin(), keys.end(), IsOdd()) == 3);
    ON_HOST(thrust::inner_product(thrust::device, x, x + 1, thrust::make_counting_iterator(5),
                                  1.0f) == 6);
    thrust::for_each(thrust::make_zip_iterator(keys.begin(), values.begin()),
                     thrust::make_zip_iterator(keys.end(), values.end()), AddSecond());
    thrust::exclusive_scan(keys.begin(), keys.end(), values.begin());
    thrust::host_vector<int> back = values;
    ON_HOST(back[3] == 40 && thrust::copy_if(keys.begin(), keys.end(), values.begin(), IsOdd()) ==
                                 values.begin() + 1);
}

SAMPLE(collectives_of_the_device) {
    clear(y);
    thrust::device_vector<int> keys = std::vector<int>{3, -1, 2, 5},
                               ends = std::vector<int>{0, 3, 4}, out(5);
    const int *in = keys.data().get(), *offsets = ends.data().get();
    int *to = out.data().get();
    size_t bytes = 1 << 20;
    Scratch<char> room(bytes);
    CHECK(cub::DeviceRadixSort::SortKeysDescending(room.at, bytes, in, to, 4));
    ON_HOST(out[0] == 5 && out[3] == -1);
    CHECK(cub::DeviceSegmentedReduce::Sum(room.at, bytes, in, to, 2, offsets, offsets + 1));
    ON_HOST(out[0] == 4 && out[1] == 5);
    CHECK(cub::DeviceReduce::ArgMin(room.at, bytes, in, to, to + 1, 4));
    ON_HOST(out[0] == -1 && out[1] == 1);
    CHECK(cub::DeviceSelect::If(room.at, bytes, in, to, to + 4, 4, IsOdd()));
    ON_HOST(out[2] == 5 && out[4] == 3);
    CHECK(cub::DeviceScan::ExclusiveSum(room.at, bytes, in, to, 4));
    ON_HOST(out[0] == 0 && out[3] == 4);
}

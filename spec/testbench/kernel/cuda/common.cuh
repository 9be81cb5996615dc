/* What the sample kernels share. It has a launch of its own, to show that headers may. */
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != cudaSuccess) printf("%s failed\n", #call), exit(1);                          \
    } while (0)

/* Defines a launcher. Every sample of a file has the same signature. */
#define SAMPLE(name) void name(const float *x, float *y, int n)

/* For the samples whose y[0] is the line of a value that is wrong. */
#define EXPECT(condition)                                                                          \
    if (!(condition)) atomicExch(y, (float)__LINE__)

constexpr int THREADS = 128;
constexpr unsigned ALL = 0xffffffff;

inline int blocks_for(int n) { return n > 0 ? (n + THREADS - 1) / THREADS : 1; }

__device__ inline int position() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline float own(const float *x, int n) { return position() < n ? x[position()] : 0; }

template <class T> __global__ void fill(T *y, int n, T value = 0) {
    if (position() < n) y[position()] = value;
}

template <class T> void clear(T *y, int n = 1) { fill<<<blocks_for(n), THREADS>>>(y, n); }

template <class T> struct Scratch {
    T *at;
    explicit Scratch(int n) {
        CHECK(cudaMalloc(&at, n * sizeof(T)));
        CHECK(cudaMemset(at, 0, n * sizeof(T)));
    }
    ~Scratch() { CHECK(cudaFree(at)); }
};

__device__ __forceinline__ float warp_sum(float v) {
    for (int step = 16; step > 0; step /= 2) v += __shfl_xor_sync(ALL, v, step);
    return v;
}

/* Every thread gets the sum. Slots that no warp wrote are read, and thrown away. */
__device__ inline float block_sum(float v) {
    static __shared__ float parts[32];
    v = warp_sum(v);
    __syncthreads();
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;
    __syncthreads();
    v = parts[threadIdx.x % 32];
    return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? v : 0);
}

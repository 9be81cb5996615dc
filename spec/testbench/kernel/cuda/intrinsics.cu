/* Values that CUDA documents. y[0] is the line of one that differs, or 0. x[0] is 1. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common.cuh"

#define NEAR(a, b) EXPECT(fabs((a) - (b)) <= 1e-6 * fabs(b))

__global__ void of_a_warp(float *y) {
    const int lane = threadIdx.x;
    EXPECT(__shfl_sync(ALL, lane, 9, 8) == lane / 8 * 8 + 1);
    EXPECT(__shfl_up_sync(ALL, lane, 3, 16) == (lane % 16 < 3 ? lane : lane - 3));
    EXPECT(__shfl_down_sync(ALL, 0.5 * lane, 5) == 0.5 * (lane > 26 ? lane : lane + 5));
    EXPECT(__shfl_xor_sync(ALL, lane, 8, 8) == (lane & ~8));
    EXPECT(__shfl_xor_sync(ALL, __int2half_rn(lane), 1) == __int2half_rn(lane ^ 1));
    EXPECT(__ballot_sync(ALL, lane % 4 == 0) == 0x11111111);
    EXPECT(__any_sync(ALL, lane == 7) && !__all_sync(ALL, lane != 7));
    EXPECT(__match_any_sync(ALL, lane / 16) == (lane < 16 ? 0xffff : 0xffff0000));
    EXPECT(__reduce_add_sync(ALL, lane) == 496 && __reduce_min_sync(ALL, 3 - lane) == -28);
    EXPECT(__syncthreads_count(lane < 5) == 5 && !__syncthreads_and(lane) &&
           __syncthreads_or(lane));
}

__global__ void of_a_thread(const float *x, float *y) {
    const float one = *x;
    const unsigned u = one;
    EXPECT(__brev(u) == 0x80000000 && __clz(u - 1) == 32 && __ffs(u << 4) == 5 && __popc(-u) == 32);
    EXPECT(__byte_perm(0x33221100 * u, 0x77665544, 0x7250) == 0x77225500);
    EXPECT(__funnelshift_l(0x80000000 * u, 1, 33) == 3 && __umulhi(u << 31, 6) == 3);
    EXPECT(__dp4a(0x01ff0203 * (int)u, 0x05040302, 100) == 113);
    EXPECT(__vsubss4(0x80007f01 * u, 0x0101ff02) == 0x80ff7fff);
    EXPECT(__vcmpgtu2(0xffff0001 * u, 0x00010002) == 0xffff0000);
    EXPECT(__float2int_rn(2.5f * one) == 2 && __float2int_ru(-1.5f * one) == -1);
    EXPECT(__float2int_rz(1e30f * one) == INT_MAX && __float2uint_rn(-one) == 0);
    EXPECT(__float2int_rd(NAN * one) == 0 && __int2float_ru(16777217 * u) == 16777218.0f);
    EXPECT(__fadd_ru(one, 1e-20f) > 1 && __fadd_rz(one, -1e-20f) < 1 &&
           __fadd_rn(one, 1e-20f) == 1);
    EXPECT(__saturatef(3 * one) == 1 && __saturatef(NAN * one) == 0 && min(NAN * one, one) == 1);
    EXPECT(sinpif(3 * one) == 0 && cospif(one) == -1 && rsqrt(4.0 * one) == 0.5);
    NEAR(erfinv(0.9 * one), 1.1630871536766743);
    NEAR(erfcinv(1e-100 * one), 15.065574702592645);
    NEAR(normcdfinv(0.3 * one), -0.5244005127080407);
    NEAR(erfcx(20.0 * one), 0.028174348741051323);
    NEAR(__expf(one), 2.718281828459045);
    EXPECT(__hfma(half(1.5f * one), half(683.0f), half(0x1p-14f)) == half(1025.0f));
    EXPECT(__half2int_rd(half(-0.5f * one)) == -1 &&
           hsqrt(nv_bfloat16(9 * one)) == nv_bfloat16(3.0f));
    EXPECT(float(__nv_fp8_e4m3(1000 * one)) == 448);
    __shared__ unsigned counter;
    counter = 5;
    EXPECT(atomicInc(&counter, 5) == 5 && atomicDec(&counter, 9) == 0 &&
           atomicMin(&counter, 2) == 9);
}

SAMPLE(intrinsics) {
    clear(y);
    of_a_warp<<<1, 32>>>(y);
    of_a_thread<<<1, 1>>>(x, y);
}

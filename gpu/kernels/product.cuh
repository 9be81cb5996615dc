/* Integer matrix products, which cuBLAS does not have, in wrapping 64-bit arithmetic. */
#include "kernels/base.cuh"

namespace {

struct product {
    using arguments = vn_product_arguments;
    static constexpr int resident = 1, SIDE = VN_PRODUCT_SIDE;
    static_assert(SIDE * SIDE == VN_THREADS, "a thread for each element of a tile");

    VN_FORMULA void run(const arguments &p) {
        __shared__ uint64_t a_tile[SIDE][SIDE], b_tile[SIDE][SIDE];
        const int i = (int)threadIdx.x / SIDE, j = (int)threadIdx.x % SIDE;
        const int64_t down = (p.m + SIDE - 1) / SIDE, across = (p.n + SIDE - 1) / SIDE;
        for (int64_t index = blockIdx.x; index < p.batch.count * down * across;
             index += gridDim.x) {
            const offsets<3> at = locate<3>(p.batch, index / across / down);
            const uint64_t *a = (const uint64_t *)(p.a + at.of[1]);
            const uint64_t *b = (const uint64_t *)(p.b + at.of[2]);
            const int64_t row = index / across % down * SIDE + i,
                          column = index % across * SIDE + j;
            uint64_t sum = 0;
            for (int64_t inner = 0; inner < p.k; inner += SIDE) {
                a_tile[i][j] = row < p.m && inner + j < p.k ? a[row * p.k + inner + j] : 0;
                b_tile[i][j] = column < p.n && inner + i < p.k ? b[(inner + i) * p.n + column] : 0;
                __syncthreads();
#pragma unroll
                for (int t = 0; t < SIDE; t++) sum += a_tile[i][t] * b_tile[t][j];
                __syncthreads();
            }
            if (row < p.m && column < p.n) ((uint64_t *)(p.c + at.of[0]))[row * p.n + column] = sum;
        }
    }
};

VN_FAMILY(PRODUCT, product, dtype == VN_UINT64, product);

} // namespace

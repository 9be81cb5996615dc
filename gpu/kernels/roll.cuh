/* A roll in one pass. The output is written in packs of 16 bytes, each gathered from the source. */
#include "kernels/base.cuh"

namespace {

template <int SIZE> struct roll {
    using arguments = vn_roll_arguments;
    static constexpr int resident = 1, N = VN_PACK_BYTES / SIZE;
    using values = pack<word<SIZE>, N>;

    /* An element of the output: its index along the innermost axis, and its row in the source. */
    struct origin {
        int64_t column;
        const char *row;
    };

    VN_FORMULA int64_t unrolled(const arguments &a, int axis, int64_t index) {
        index -= a.shifts[axis];
        return index < 0 ? index + a.source.axes[axis].side : index;
    }

    VN_FORMULA origin origin_of(const arguments &a, int64_t position) {
        origin found = {0, a.from};
#pragma unroll 1
        for (int i = 0; i < a.source.rank; i++) {
            const vn_walk_axis &axis = a.source.axes[i];
            const int64_t above = i == a.source.rank - 1 ? 0 : quotient(position, axis);
            const int64_t index = position - above * axis.side;
            if (i == 0) found.column = index;
            if (i > 0) found.row += unrolled(a, i, index) * axis.strides[0];
            position = above;
        }
        return found;
    }

    /* False when the pack is not one run of the source: it wraps around, or ends in a later row. */
    VN_FORMULA bool gather(const arguments &a, int64_t position, values &out) {
        const vn_walk_axis &inner = a.source.axes[0];
        const origin o = origin_of(a, position);
        const int64_t column = unrolled(a, 0, o.column);
        if (o.column + N > inner.side || column + N > inner.side) return false;
        const char *first = o.row + column * inner.strides[0];
        if (inner.strides[0] != SIZE) {
#pragma unroll
            for (int i = 0; i < N; i++) {
                out.at[i] = *(const word<SIZE> *)(first + i * inner.strides[0]);
            }
        } else if ((uint64_t)first % sizeof out == 0) {
            out = *(const values *)first;
        } else {
#pragma unroll
            for (int i = 0; i < N; i++) out.at[i] = ((const word<SIZE> *)first)[i];
        }
        return true;
    }

    VN_FORMULA void move_singly(const arguments &a, int64_t position) {
        const int64_t end = smaller(position + N, a.source.count);
#pragma unroll 1
        for (; position < end; position++) {
            const origin o = origin_of(a, position);
            const char *from = o.row + unrolled(a, 0, o.column) * a.source.axes[0].strides[0];
            ((word<SIZE> *)a.to)[position] = *(const word<SIZE> *)from;
        }
    }

    VN_FORMULA void run(const arguments &a) {
        constexpr int64_t GAP = VN_THREADS * N, SPAN = GAP * VN_ROLL_PACKS;
        const bool aligned = (uint64_t)a.to % sizeof(values) == 0;
        int64_t first = blockIdx.x * SPAN + threadIdx.x * N;
#pragma unroll 1
        for (; first < a.source.count; first += gridDim.x * SPAN) {
            values held[VN_ROLL_PACKS];
            bool whole[VN_ROLL_PACKS];
#pragma unroll
            for (int k = 0; k < VN_ROLL_PACKS; k++) {
                const int64_t position = first + k * GAP;
                whole[k] = aligned && position < a.source.count && gather(a, position, held[k]);
            }
#pragma unroll
            for (int k = 0; k < VN_ROLL_PACKS; k++) {
                if (whole[k]) {
                    *(values *)(a.to + (first + k * GAP) * SIZE) = held[k];
                } else {
                    move_singly(a, first + k * GAP);
                }
            }
        }
    }
};

VN_FAMILY(ROLL, roll, carries, roll<SIZE>);

} // namespace

/* One level of a reduction, over the tree of core/cpu/reduce.c, so the bits are the CPU's.
 *
 * A leaf has slots, and slot i is combined with slot i + h for falling powers of two h. A lane
 * takes the slots that agree in their low bits, and the lanes meet in shared memory. Above the
 * leaves the tree joins neighbours first, which is the same walk with each slot's bits reversed.
 * Either way a subtree has terms exactly when its first slot has one. */
#include "kernels/formulas.cuh"

#include "formulas/sum.h"

namespace {

template <class Map, vn_dtype FROM, vn_dtype LANE> struct reduce {
    using arguments = vn_reduce_arguments;
    static constexpr int resident = 1, GROUPS = 4, GROUP_TERMS = VN_LANE_TERMS / GROUPS;
    using value = stored<LANE>;

    struct leaf {
        const char *from;
        int64_t start;
        int count; /* 0 past the last item */
    };

    VN_FORMULA value combine(value x, value y) { return evaluate<Map, LANE, LANE>(x, y); }

    VN_FORMULA int term_in(const arguments &a, int slot) {
        return a.joins_leaves ? (int)(__brev(slot * (VN_LEAF / VN_LANE_TERMS >> a.lane_bits)) >> 22)
                              : slot;
    }

    /* The slots `first`, `first + step` and so on. The first has a term. */
    VN_FORMULA value reduce_group(const arguments &a, const leaf &l, int first, int step) {
        stored<FROM> terms[GROUP_TERMS] = {};
        bool present[GROUP_TERMS];
#pragma unroll
        for (int i = 0; i < GROUP_TERMS; i++) {
            const int term = term_in(a, first + i * step);
            present[i] = term < l.count;
            if (!present[i]) continue;
            const int64_t at = sum_term_at(l.start + term, a.panelled);
            terms[i] = *(const stored<FROM> *)(l.from + locate<1>(a.terms, at).of[0]);
        }
        value values[GROUP_TERMS];
#pragma unroll
        for (int i = 0; i < GROUP_TERMS; i++) values[i] = convert<LANE, FROM>(terms[i]);
#pragma unroll
        for (int half = GROUP_TERMS / 2; half > 0; half /= 2) {
#pragma unroll
            for (int i = 0; i < half; i++) {
                if (present[i + half]) values[i] = combine(values[i], values[i + half]);
            }
        }
        return values[0];
    }

    /* (group 0 with group 2) with (group 1 with group 3). */
    VN_FORMULA value reduce_lane(const arguments &a, const leaf &l, int lane) {
        value even = {}, odd = {};
#pragma unroll 1
        for (int group = 0; group < GROUPS; group++) {
            const int first = lane + (group << a.lane_bits);
            if (term_in(a, first) >= l.count) continue;
            value total = reduce_group(a, l, first, GROUPS << a.lane_bits);
            if (group >= 2) total = combine(group == 2 ? even : odd, total);
            if (group % 2 == 0) even = total;
            if (group % 2 == 1) odd = total;
        }
        return term_in(a, lane + (1 << a.lane_bits)) < l.count ? combine(even, odd) : even;
    }

    /* A whole leaf of adjacent terms is one warp's, and each lane loads PACK terms at once. */
    static constexpr int LANES = VN_LEAF / VN_LANE_TERMS, SIZE = sizeof(stored<FROM>);
    static constexpr int PACK = sizeof(value) > 8 ? 1 : SIZE <= 4 ? 4 : VN_PACK_BYTES / SIZE;
    using terms_pack = pack<stored<FROM>, PACK>;

    VN_FORMULA bool is_dense(const arguments &a, const leaf &l) {
        return PACK > 1 && l.count == VN_LEAF && !a.across && !a.joins_leaves &&
               a.terms.rank == 1 && a.terms.axes[0].strides[0] == SIZE &&
               (uint64_t)l.from % sizeof(terms_pack) == 0;
    }

    VN_FORMULA value from_lane_above(value x, int distance) {
        using carried = word < sizeof x<4 ? 4 : sizeof x>;
        return same_bits<value>(
            (word<sizeof x>)__shfl_down_sync(~0U, (carried)same_bits<word<sizeof x>>(x), distance));
    }

    /* The same tree: the high bits of a slot number its lane's packs, the middle ones the lanes,
     * and the low ones the terms of a pack. The result is lane 0's. */
    VN_FORMULA value reduce_dense(const arguments &a, const leaf &l, int lane) {
        constexpr int PACKS = VN_LANE_TERMS / PACK;
        using loaded = packed<stored<FROM>, PACK>;
        const char *first = l.from + sum_term_at(l.start, a.panelled) * SIZE;
        const int row_step = l.start < a.panelled ? VN_PANEL_ROW : VN_PANEL_STRIP;
        loaded packs[PACKS];
#pragma unroll
        for (int k = 0; k < PACKS; k++) {
            const int slot = k * LANES * PACK;
            const int at = slot / VN_PANEL_STRIP * row_step + slot % VN_PANEL_STRIP;
            packs[k] = ((const loaded *)(first + at * SIZE))[lane];
        }
        value totals[PACK];
#pragma unroll
        for (int i = 0; i < PACK; i++) {
            value values[PACKS];
#pragma unroll
            for (int k = 0; k < PACKS; k++) {
                values[k] = convert<LANE, FROM>(same_bits<terms_pack>(packs[k]).at[i]);
            }
            totals[i] = fold(values);
#pragma unroll
            for (int half = LANES / 2; half > 0; half /= 2) {
                totals[i] = combine(totals[i], from_lane_above(totals[i], half));
            }
        }
        return fold(totals);
    }

    template <int COUNT> VN_FORMULA value fold(value (&values)[COUNT]) {
#pragma unroll
        for (int half = COUNT / 2; half > 0; half /= 2) {
#pragma unroll
            for (int i = 0; i < half; i++) values[i] = combine(values[i], values[i + half]);
        }
        return values[0];
    }

    VN_FORMULA value averaged(value total, double divisor) {
        if constexpr (LANE == VN_FLOAT64) total /= divisor;
        if constexpr (LANE == VN_COMPLEX128)
            total = {{total.at[0] / divisor, total.at[1] / divisor}};
        return total;
    }

    VN_FORMULA void run(const arguments &a) {
        __shared__ value totals[VN_THREADS];
        const int thread = (int)threadIdx.x, lanes = 1 << a.lane_bits, items = VN_THREADS / lanes;
        const int lane = a.across ? thread / items : thread % lanes;
        const int own_item = a.across ? thread % items : thread / lanes;
        const int lane_gap = a.across ? items : 1;
        const int64_t step = (int64_t)gridDim.x * items;
#pragma unroll 1
        for (int64_t first = (int64_t)blockIdx.x * items; first < a.items.count; first += step) {
            const bool inside = first + own_item < a.items.count;
            const offsets<3> at = locate<3>(a.items, inside ? first + own_item : 0);
            const int64_t start = at.of[1] * VN_LEAF;
            const leaf l = {a.from + at.of[0], start,
                            inside ? (int)smaller(a.terms.count - start, VN_LEAF) : 0};
            const bool is_done = is_dense(a, l);
            value total = is_done ? value{} : reduce_lane(a, l, lane);
            if constexpr (PACK > 1) {
                if (is_done) total = reduce_dense(a, l, lane);
            }
#pragma unroll 1
            for (int half = lanes / 2; half > 0; half /= 2) {
                if (lane >= half && lane < 2 * half) totals[thread] = total;
                __syncthreads();
                if (!is_done && lane < half && term_in(a, lane + half) < l.count) {
                    total = combine(total, totals[thread + half * lane_gap]);
                }
            }
            if (inside && lane == 0) {
                ((value *)a.to)[at.of[2]] = a.divisor == 0 ? total : averaged(total, a.divisor);
            }
            __syncthreads();
        }
    }
};

} // namespace

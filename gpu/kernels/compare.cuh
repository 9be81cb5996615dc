/* A comparison in one pass, with one tally for each block. compare/judge.h decides. For dense
 * operands of one dtype, a screen first drops the elements that plainly pass and cannot change the
 * report, which is nearly all of them. */
#ifndef VN_GPU_KERNELS_COMPARE_CUH
#define VN_GPU_KERNELS_COMPARE_CUH

#include "kernels/elements.cuh"

namespace {

/* Leaves in values[0] the merge of every thread's value, in a fixed order. */
template <class T, class Merge> VN_FORMULA void merge_block(T *values, const T &own, Merge merge) {
    __syncthreads(); /* the last merge has been read */
    values[threadIdx.x] = own;
#pragma unroll 1
    for (unsigned half = VN_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) merge(&values[threadIdx.x], &values[threadIdx.x + half]);
    }
    __syncthreads();
}

/* What the block has seen. Ratios are lowered by a few roundings, so a near tie is judged. */
struct records {
    double abs, rel, ulps, share;

    __device__ void take(const vn_tally &tally) {
        const double margin = 1 - 0x1p-48;
        abs = tally.max_abs;
        rel = fmin(tally.max_rel, 0x1p1000) * margin;
        ulps = tally.max_ulps;
        share = fmin(tally.max_share, 1.0) * margin;
    }
};

template <vn_dtype D> struct screen {
    static constexpr int N = VN_PACK_BYTES / sizeof(stored<D>);

    VN_FORMULA bool is_same(const vn_limits &limits, double expected, double actual) {
        return actual - expected == 0 && !(limits.signed_zero && expected == 0);
    }

    /* Every test is written so that NaN and infinity fail it. */
    VN_FORMULA bool drops(const vn_limits &limits, const records &seen, stored<D> e, stored<D> a) {
        if constexpr (!dtype_is_floating(D)) {
            return e == a;
        } else if constexpr (dtype_is_complex(D)) {
            return is_same(limits, e.at[0], a.at[0]) && is_same(limits, e.at[1], a.at[1]);
        } else {
            const double expected = real_part<D>(e), actual = real_part<D>(a);
            const double size = fabs(expected), error = fabs(actual - expected);
            const double steps = judge_steps(expected, actual, D);
            const bool no_record =
                error <= seen.abs && error < seen.rel * size && steps <= seen.ulps;
            const bool within = error < seen.share * (limits.atol + limits.rtol * size) ||
                                steps < seen.share * limits.ulps;
            return is_same(limits, expected, actual) || (no_record && within);
        }
    }

    /* One bit for each element of the pack at `first` that has to be judged. */
    VN_FORMULA unsigned pick(const vn_compare_arguments &a, const records &seen, int64_t first) {
        if (first + N > a.elements.count) return (1U << (a.elements.count - first)) - 1;
        using values = pack<stored<D>, N>;
        const values expected = *(const values *)((const stored<D> *)a.data[0] + first);
        const values actual = *(const values *)((const stored<D> *)a.data[1] + first);
        unsigned picked = 0;
#pragma unroll
        for (int i = 0; i < N; i++) {
            picked |= (unsigned)!drops(a.limits, seen, expected.at[i], actual.at[i]) << i;
        }
        if (a.passed) {
#pragma unroll
            for (int i = 0; i < N; i++) a.passed[first + i] = 1;
        }
        return picked;
    }
};

struct no_screen {
    static constexpr int N = 1;
    VN_FORMULA unsigned pick(const vn_compare_arguments &, const records &, int64_t) { return 1; }
};

template <class Screen> struct compare {
    using arguments = vn_compare_arguments;
    static constexpr int resident = VN_COMPARE_BLOCKS;

    VN_FORMULA void judge(const arguments &a, int64_t position, vn_tally *tally) {
        const offsets<3> at = locate<3>(a.elements, position);
        vn_limits limits = a.limits;
        if (a.data[2]) limits.atol = number_at(a.dtypes[2], a.data[2] + at.of[2]).re * a.atol_scale;
        const vn_judgement judgement = judge_elements(&limits, a.dtypes[0], a.data[0] + at.of[0],
                                                      a.dtypes[1], a.data[1] + at.of[1]);
        tally_add(tally, &judgement, position);
        if (a.passed) a.passed[position] = (uint8_t)judgement.passes;
    }

    VN_FORMULA void run(const arguments &a) {
        __shared__ vn_tally tallies[VN_THREADS];
        const auto merge = [](vn_tally *into, const vn_tally *other) { tally_merge(into, other); };
        constexpr int64_t SPAN = VN_THREADS * Screen::N;
        vn_tally tally = tally_new();
        records seen = {};
        int64_t start = blockIdx.x * SPAN;
#pragma unroll 1
        for (int64_t round = 1; start < a.elements.count; start += gridDim.x * SPAN, round++) {
            const int64_t first = start + threadIdx.x * Screen::N;
            unsigned picked = first < a.elements.count ? Screen::pick(a, seen, first) : 0;
#pragma unroll 1
            for (; picked; picked &= picked - 1) judge(a, first + __ffs((int)picked) - 1, &tally);
            if (Screen::N > 1 && (round & (round - 1)) == 0) { /* records get rarer with time */
                merge_block(tallies, tally, merge);
                seen.take(tallies[0]);
            }
        }
        merge_block(tallies, tally, merge);
        if (threadIdx.x == 0) a.tallies[blockIdx.x] = tallies[0];
    }
};

/* The sum and the number of finite magnitudes. Capping each keeps the sum finite. */
template <vn_dtype D> struct magnitude {
    using arguments = vn_magnitude_arguments;
    static constexpr int resident = 1, HELD = 8;

    VN_FORMULA void run(const arguments &a) {
        __shared__ vn_magnitude totals[VN_THREADS];
        vn_magnitude total = {0, 0};
        int64_t first = (int64_t)blockIdx.x * (VN_THREADS * HELD) + threadIdx.x;
#pragma unroll 1
        for (; first < a.elements.count; first += (int64_t)gridDim.x * (VN_THREADS * HELD)) {
            stored<D> held[HELD];
#pragma unroll
            for (int k = 0; k < HELD; k++) {
                const int64_t position = smaller(first + k * VN_THREADS, a.elements.count - 1);
                held[k] = *(const stored<D> *)(a.from + locate<1>(a.elements, position).of[0]);
            }
#pragma unroll
            for (int k = 0; k < HELD; k++) {
                const double size = judge_modulus((double)real_part<D>(held[k]),
                                                  (double)imaginary_part<D>(held[k]));
                if (first + k * VN_THREADS >= a.elements.count || !judge_is_finite(size)) continue;
                total.sum += fmin(size, 0x1p64);
                total.count += 1;
            }
        }
        merge_block(totals, total, [](vn_magnitude *into, const vn_magnitude *other) {
            into->sum += other->sum;
            into->count += other->count;
        });
        if (threadIdx.x == 0) a.totals[blockIdx.x] = totals[0];
    }
};

VN_FAMILY(MAGNITUDE, magnitude, vn_dtype_is_floating(dtype), magnitude<D>);

} // namespace

#endif

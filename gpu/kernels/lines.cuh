/* Kernels along one axis. Running sums and products and a scatter go in the order that
 * the CPU takes, so one thread takes a whole line. In a sum the parts of a complex line count as
 * two lines. An output with a step of 0 keeps the last value. */
#ifndef VN_GPU_KERNELS_LINES_CUH
#define VN_GPU_KERNELS_LINES_CUH

#include "kernels/base.cuh"

/* It needs what the header above defines. */
#include "formulas/product.h"

namespace {

/* The three operands, at one position of the walk. */
struct line {
    const vn_line_arguments &a;
    offsets<3> start;

    template <class T> __device__ T &at(int operand, int64_t index) const {
        return *(T *)(a.data[operand] + start.of[operand] + index * a.steps[operand]);
    }
};

template <class Work> struct lines {
    using arguments = vn_line_arguments;
    static constexpr int resident = 1;

    VN_FORMULA void run(const arguments &a) {
        int64_t position = (int64_t)blockIdx.x * VN_THREADS + threadIdx.x;
        for (; position < a.starts.count; position += (int64_t)gridDim.x * VN_THREADS) {
            Work::apply(line{a, locate<3>(a.starts, position)});
        }
    }
};

struct scan_uint64 {
    VN_FORMULA void apply(const line &l) {
        uint64_t total = 0;
        for (int64_t i = 0; i < l.a.length; i++) {
            total += l.at<uint64_t>(VN_LINE_IN, i);
            l.at<uint64_t>(VN_LINE_OUT, i) = total;
        }
    }
};

struct scan_float64 {
    VN_FORMULA void apply(const line &l) {
        double total = -0.0, lost = 0;
        for (int64_t i = 0; i < l.a.length; i++) {
            const double term = l.at<double>(VN_LINE_IN, i);
            l.at<double>(VN_LINE_OUT, i) = real_running_sum(&total, &lost, term);
        }
    }
};

/* A running sum of few long lines takes a block for each line, which loads and stores it in tiles.
 * Integers are summed by doubling steps. Reals must keep the CPU's order to keep its bits, so one
 * thread sums the tile in shared memory. */
template <class T, bool IS_REAL> struct scan_in_blocks {
    using arguments = vn_line_arguments;
    static constexpr int resident = 1;

    VN_FORMULA void scan_line(const line &l, T *tile) {
        const int thread = (int)threadIdx.x;
        T total = IS_REAL ? (T)-0.0 : 0;
        [[maybe_unused]] T lost = 0;
        for (int64_t first = 0; first < l.a.length; first += VN_THREADS) {
            const int count = (int)smaller(l.a.length - first, VN_THREADS);
            T own = thread < count ? l.at<T>(VN_LINE_IN, first + thread) : 0;
            tile[thread] = own;
            __syncthreads();
            if constexpr (IS_REAL) {
                for (int i = 0; thread == 0 && i < count; i++) {
                    tile[i] = real_running_sum(&total, &lost, tile[i]);
                }
                __syncthreads();
                own = tile[thread];
            } else {
                for (int step = 1; step < VN_THREADS; step *= 2) {
                    if (thread >= step) own += tile[thread - step];
                    __syncthreads();
                    tile[thread] = own;
                    __syncthreads();
                }
                own += total;
                total += tile[VN_THREADS - 1];
                __syncthreads();
            }
            if (thread < count) l.at<T>(VN_LINE_OUT, first + thread) = own;
        }
    }

    VN_FORMULA void run(const arguments &a) {
        __shared__ T tile[VN_THREADS];
        for (int64_t position = blockIdx.x; position < a.starts.count; position += gridDim.x) {
            scan_line(line{a, locate<3>(a.starts, position)}, tile);
        }
    }
};

using scan_uint64_in_blocks = scan_in_blocks<uint64_t, false>;
using scan_float64_in_blocks = scan_in_blocks<double, true>;

VN_FORMULA bool is_kept(const line &l, int64_t i) {
    return l.a.steps[VN_LINE_OUT] != 0 || i == l.a.length - 1;
}

template <vn_dtype D> struct multiply;

template <> struct multiply<VN_UINT64> {
    VN_FORMULA void apply(const line &l) {
        uint64_t product = 1;
        for (int64_t i = 0; i < l.a.length; i++) {
            product *= l.at<uint64_t>(VN_LINE_IN, i);
            if (is_kept(l, i)) l.at<uint64_t>(VN_LINE_OUT, i) = product;
        }
    }
};

template <> struct multiply<VN_FLOAT64> {
    VN_FORMULA vn_scaled of_segment(const line &l, int64_t begin, int64_t end) {
        const int strands = l.a.length < VN_SHORTEST_STRANDED ? 1 : VN_STRANDS;
        vn_scaled product = empty_product();
        for (int first = 0; first < strands; first++) {
            vn_scaled strand = empty_product();
            for (int64_t i = begin + first; i < end; i += strands)
                real_take_factor(&strand, l.at<double>(VN_LINE_IN, i));
            real_take_product(&product, &strand);
        }
        return product;
    }

    VN_FORMULA void apply(const line &l) {
        const int64_t length = l.a.length;
        vn_scaled product = empty_product();
        if (l.a.steps[VN_LINE_OUT] == 0) {
            for (int64_t at = 0; at < length; at += VN_SEGMENT) {
                const vn_scaled segment =
                    of_segment(l, at, at + VN_SEGMENT < length ? at + VN_SEGMENT : length);
                real_take_product(&product, &segment);
            }
            l.at<double>(VN_LINE_OUT, 0) = real_product(&product);
            return;
        }
        for (int64_t i = 0; i < length; i++) {
            real_take_factor(&product, l.at<double>(VN_LINE_IN, i));
            l.at<double>(VN_LINE_OUT, i) = real_product(&product);
        }
    }
};

template <> struct multiply<VN_COMPLEX128> {
    VN_FORMULA void apply(const line &l) {
        vn_scaled product = empty_product();
        for (int64_t i = 0; i < l.a.length; i++) {
            complex_take_factor(&product, l.at<vn_complex>(VN_LINE_IN, i));
            if (is_kept(l, i)) l.at<vn_complex>(VN_LINE_OUT, i) = complex_product(&product);
        }
    }
};

struct scatter {
    VN_FORMULA void apply(const line &l) {
        for (int64_t i = 0; i < l.a.length; i++) {
            const int64_t place = l.at<int64_t>(VN_LINE_PLACES, i);
            l.at<double>(VN_LINE_OUT, place) += l.at<double>(VN_LINE_IN, i);
        }
    }
};

/* Its walk covers every element of the output. */
template <int SIZE> struct gather {
    VN_FORMULA void apply(const line &l) {
        const int64_t place = l.at<int64_t>(VN_LINE_PLACES, 0);
        l.at<word<SIZE>>(VN_LINE_OUT, 0) = l.at<word<SIZE>>(VN_LINE_IN, place);
    }
};

VN_FAMILY(MULTIPLY, multiply, dtype == VN_FLOAT64 || (carries && size >= 8), lines<multiply<D>>);
VN_FAMILY(SCATTER, scatter, dtype == VN_FLOAT64, lines<scatter>);
VN_FAMILY(GATHER, gather, carries, lines<gather<SIZE>>);

} // namespace

#endif

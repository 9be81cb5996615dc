/* A stable merge sort. A block first ranks short runs in shared memory. Each later launch merges
 * neighbouring runs: a thread finds by bisection where its stretch of the output starts in the two
 * of them (the merge path of Odeh, Green and others). */
#include "kernels/base.cuh"

namespace {

/* Keys rise in the order of the sort. A real's is its magnitude, on either side of the middle. */
template <int SIZE> VN_FORMULA uint64_t key_of(const vn_sort_arguments &a, uint64_t bits) {
    const uint64_t sign = (uint64_t)1 << (8 * SIZE - 1), size = bits & (sign - 1);
    if (a.infinity == 0) {
        const uint64_t key = a.is_signed ? bits ^ sign : bits;
        return a.descending ? ~key : key;
    }
    if (size > a.infinity) return ~(uint64_t)0;
    return (bits >= sign) != (a.descending != 0) ? sign - size : sign + size;
}

template <int SIZE>
VN_FORMULA void put(const vn_sort_arguments &a, int64_t line, int64_t at, vn_sort_entry entry) {
    const int64_t start = line * a.length;
    if (a.to) {
        a.to[start + at] = entry;
    } else if (a.gives_places) {
        ((int64_t *)a.out)[start + at] = entry.place + a.origin;
    } else {
        ((word<SIZE> *)a.out)[start + at] = ((const word<SIZE> *)a.elements)[start + entry.place];
    }
}

/* A block takes one run of a long line, or as many short lines as fit. */
template <int SIZE> struct rank_runs {
    using arguments = vn_sort_arguments;
    static constexpr int resident = 1;

    VN_FORMULA void run(const arguments &a) {
        __shared__ uint64_t keys[VN_THREADS];
        const int thread = (int)threadIdx.x, width = (int)smaller(a.length, VN_THREADS);
        const int abreast = VN_THREADS / width, own = thread % width;
        const int64_t runs = (a.length + width - 1) / width, total = a.lines * runs;
        const int64_t step = (int64_t)gridDim.x * abreast;
        for (int64_t first = (int64_t)blockIdx.x * abreast; first < total; first += step) {
            const int64_t item = first + thread / width, line = item / runs;
            const int64_t start = item % runs * width;
            const int count = (int)smaller(width, a.length - start);
            const bool inside = thread / width < abreast && item < total && own < count;
            uint64_t key = 0;
            if (inside)
                key = key_of<SIZE>(a,
                                   ((const word<SIZE> *)a.elements)[line * a.length + start + own]);
            keys[thread] = key;
            __syncthreads();
            if (inside) {
                int rank = 0;
                for (int i = 0; i < count; i++) {
                    const uint64_t other = keys[thread - own + i];
                    rank += (other < key) | ((other == key) & (i < own));
                }
                put<SIZE>(a, line, start + rank, {key, start + own});
            }
            __syncthreads();
        }
    }
};

template <int SIZE> struct merge_runs {
    using arguments = vn_sort_arguments;
    static constexpr int resident = 1;

    VN_FORMULA void merge(const arguments &a, int64_t line, int64_t at) {
        const int64_t start = at & -(2 * a.run), done = at - start;
        const int64_t lefts = smaller(a.run, a.length - start);
        const int64_t rights = smaller(a.run, a.length - start - lefts);
        const vn_sort_entry *left = a.from + line * a.length + start, *right = left + lefts;
        int64_t i = done - smaller(done, rights), most = smaller(done, lefts);
        while (i < most) {
            const int64_t middle = i + (most - i) / 2;
            if (left[middle].key <= right[done - middle - 1].key) {
                i = middle + 1;
            } else {
                most = middle;
            }
        }
        for (int64_t j = done - i; i + j < smaller(done + VN_MERGE_ENTRIES, lefts + rights); at++) {
            const bool from_left = j == rights || (i < lefts && left[i].key <= right[j].key);
            put<SIZE>(a, line, at, from_left ? left[i++] : right[j++]);
        }
    }

    VN_FORMULA void run(const arguments &a) {
        const int64_t stretches = (a.length + VN_MERGE_ENTRIES - 1) / VN_MERGE_ENTRIES;
        int64_t item = (int64_t)blockIdx.x * VN_THREADS + threadIdx.x;
        for (; item < a.lines * stretches; item += (int64_t)gridDim.x * VN_THREADS)
            merge(a, item / stretches, item % stretches * VN_MERGE_ENTRIES);
    }
};

VN_FAMILY(RANK, rank, carries &&size <= 8, rank_runs<SIZE>);
VN_FAMILY(MERGE, merge, carries &&size <= 8, merge_runs<SIZE>);

} // namespace

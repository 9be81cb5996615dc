/* Every kernel that makes one element from the elements at the same index: formulas, casts, `where`
 * and plain copies. A rule says what is computed. With N above 1, the innermost axis of each
 * operand is either aligned packs of N elements or one element repeated. */
#include "kernels/formulas.cuh"

namespace {

template <int ARITY, class Out, class First, class Rest = First> struct signature {
    static constexpr int arity = ARITY;
    using out = Out;
    using first = First;
    using rest = Rest;
};

template <class Map, int ARITY, vn_dtype D, vn_dtype RESULT>
struct formula_rule : signature<ARITY, stored<RESULT>, stored<D>> {
    VN_FORMULA stored<RESULT> apply(const vn_map_arguments &, stored<D> x, stored<D> y = {},
                                    stored<D> z = {}) {
        return evaluate<Map, D, RESULT>(x, y, z);
    }
};

template <vn_dtype TO, vn_dtype FROM> struct cast_rule : signature<1, stored<TO>, stored<FROM>> {
    VN_FORMULA stored<TO> apply(const vn_map_arguments &, stored<FROM> x) {
        return convert<TO, FROM>(x);
    }
};

template <int SIZE> struct where_rule : signature<3, word<SIZE>, uint8_t, word<SIZE>> {
    VN_FORMULA word<SIZE> apply(const vn_map_arguments &, uint8_t c, word<SIZE> x, word<SIZE> y) {
        return c ? x : y;
    }
};

template <int SIZE> struct copy_rule : signature<1, word<SIZE>, word<SIZE>> {
    VN_FORMULA word<SIZE> apply(const vn_map_arguments &a, word<SIZE> x) {
        return flipped(x, a.flip);
    }
};

/* The divisor need not fit a float. */
template <vn_dtype D> struct scale_rule : signature<1, stored<D>, stored<D>> {
    VN_FORMULA stored<D> apply(const vn_map_arguments &a, stored<D> x) {
        return (stored<D>)(D == VN_FLOAT64 ? x / a.divisor : x * (1 / a.divisor));
    }
};

template <class T, int N>
VN_FORMULA packed<T, N> load(const vn_map_arguments &a, int operand, int64_t offset) {
    const char *at = a.data[operand] + offset;
    if (N == 1 || a.packs.axes[0].strides[operand] != 0) return *(const packed<T, N> *)at;
    const T one = *(const T *)at;
    pack<T, N> repeated;
#pragma unroll
    for (int i = 0; i < N; i++) repeated.at[i] = one;
    return same_bits<packed<T, N>>(repeated);
}

/* The operands of one pack of results. */
template <int ARITY, class First, class Rest, int N> struct operands {
    int64_t destination;
    packed<First, N> x;
    packed<Rest, N> y, z;

    __device__ void read(const vn_map_arguments &a, int64_t position) {
        const offsets<ARITY + 1> at = locate<ARITY + 1>(a.packs, position);
        destination = at.of[0];
        x = load<First, N>(a, 1, at.of[1]);
        if constexpr (ARITY > 1) y = load<Rest, N>(a, 2, at.of[2]);
        if constexpr (ARITY > 2) z = load<Rest, N>(a, 3, at.of[3]);
    }
};

template <class Rule, int N, int PACKS> struct map {
    using arguments = vn_map_arguments;
    static constexpr int resident = 1;
    using inputs = operands<Rule::arity, typename Rule::first, typename Rule::rest, N>;
    using results = pack<typename Rule::out, N>;

    VN_FORMULA void write(const arguments &a, const inputs &in) {
        pack<typename Rule::first, N> x = same_bits<decltype(x)>(in.x);
        [[maybe_unused]] pack<typename Rule::rest, N> y, z;
        if constexpr (Rule::arity > 1) y = same_bits<decltype(y)>(in.y);
        if constexpr (Rule::arity > 2) z = same_bits<decltype(z)>(in.z);
        results out;
#pragma unroll
        for (int i = 0; i < N; i++) {
            if constexpr (Rule::arity == 1) out.at[i] = Rule::apply(a, x.at[i]);
            if constexpr (Rule::arity == 2) out.at[i] = Rule::apply(a, x.at[i], y.at[i]);
            if constexpr (Rule::arity == 3) out.at[i] = Rule::apply(a, x.at[i], y.at[i], z.at[i]);
        }
        *(results *)(a.data[0] + in.destination) = out;
    }

    /* All loads are issued before the first result is needed. */
    VN_FORMULA void run(const arguments &a) {
        const int64_t step = (int64_t)gridDim.x * (VN_THREADS * PACKS);
        int64_t first = (int64_t)blockIdx.x * (VN_THREADS * PACKS) + threadIdx.x;
#pragma unroll 1
        for (; first < a.packs.count; first += step) {
            inputs in[PACKS];
#pragma unroll
            for (int k = 0; k < PACKS; k++) {
                if (first + k * VN_THREADS < a.packs.count) in[k].read(a, first + k * VN_THREADS);
            }
#pragma unroll
            for (int k = 0; k < PACKS; k++) {
                if (first + k * VN_THREADS < a.packs.count) write(a, in[k]);
            }
        }
    }
};

} // namespace

/* Warp matrix functions. CUDA does not say which elements a lane holds; here it holds consecutive
 * ones, in row-major order. */
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <simulator/hide_names.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

inline float __float_to_tf32(float x) {
    return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
    static constexpr bool is_tf32 = __is_same(T, precision::tf32);
    static constexpr int rows = __is_same(Use, matrix_b) ? K : M;
    static constexpr int columns = __is_same(Use, matrix_a) ? K : N;
    using element_type = T;
    using storage_element_type = std::conditional_t<is_tf32, float, T>;
    enum { num_elements = rows * columns / warpSize, num_storage_elements = num_elements };
    static_assert((int)num_elements <= VNS_MOST_IN_FRAGMENT, "this shape is not simulated");
    storage_element_type x[num_elements];
};

namespace detail {

/* Waits for the warp, and calls `visit` with each of this lane's elements and its place. */
template <class Fragment, class T, class Visit>
void each_element(const char *name, T *tile, unsigned stride, bool is_row_major, Visit visit) {
    const size_t line = (is_row_major ? Fragment::columns : Fragment::rows) * sizeof(T);
    vns_meet_for_tile(name, tile, stride * sizeof(T), line < 32 ? 16 : 32);
    for (unsigned i = 0; i < Fragment::num_elements; i++) {
        const size_t at = vns::lane() * Fragment::num_elements + i;
        const size_t row = at / Fragment::columns, column = at % Fragment::columns;
        visit(i, tile[is_row_major ? row * stride + column : column * stride + row]);
    }
}

template <class Fragment> void widen(const Fragment &f, double *to) {
    using T = typename Fragment::storage_element_type;
    for (unsigned i = 0; i < Fragment::num_elements; i++) {
        if constexpr (Fragment::is_tf32) {
            to[i] = __uint_as_float(__float_as_uint(f.x[i]) & ~0x1fffu);
        } else {
            to[i] = (std::conditional_t<std::is_class_v<T>, float, T>)f.x[i];
        }
    }
}

} // namespace detail

template <class Fragment>
void fill_fragment(Fragment &f, const typename Fragment::storage_element_type &value) {
    for (auto &x : f.x) x = value;
}

template <class Fragment>
void load_matrix_sync(Fragment &f, const typename Fragment::storage_element_type *tile,
                      unsigned stride, layout_t layout) {
    detail::each_element<Fragment>("load_matrix_sync", tile, stride, layout == mem_row_major,
                                   [&](unsigned i, const auto &element) { f.x[i] = element; });
}

template <class Use, int M, int N, int K, class T, class Layout, class Element>
void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &f, const Element *tile, unsigned stride) {
    load_matrix_sync(f, tile, stride, __is_same(Layout, row_major) ? mem_row_major : mem_col_major);
}

template <class Fragment>
void store_matrix_sync(typename Fragment::storage_element_type *tile, const Fragment &f,
                       unsigned stride, layout_t layout) {
    detail::each_element<Fragment>("store_matrix_sync", tile, stride, layout == mem_row_major,
                                   [&](unsigned i, auto &element) { element = f.x[i]; });
}

template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
void mma_sync(fragment<accumulator, M, N, K, D> &d,
              const fragment<matrix_a, M, N, K, T, LayoutA> &a,
              const fragment<matrix_b, M, N, K, T, LayoutB> &b,
              const fragment<accumulator, M, N, K, C> &c, bool saturates = false) {
    vns_fragments own;
    detail::widen(a, own.a), detail::widen(b, own.b), detail::widen(c, own.c);
    vns_multiply_tiles(&own, M, N, K);
    for (int i = 0; i < d.num_elements; i++) {
        if constexpr (__is_same(D, int)) {
            d.x[i] = saturates ? __double2int_rn(own.c[i]) : (int)(int64_t)own.c[i];
        } else {
            if (saturates) vns_refuse("saturation of floating-point fragments");
            d.x[i] = (D)own.c[i];
        }
    }
}

} // namespace nvcuda::wmma

#include <simulator/show_names.h>

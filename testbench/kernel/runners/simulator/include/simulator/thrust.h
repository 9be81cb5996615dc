/* Thrust's commonest algorithms. Each runs as a kernel, so its accesses are checked as any other's.
 */
#pragma once

#include <cuda/std/functional>
#include <numeric>

#include <simulator/hide_names.h>

#include "algorithms.h"
#include "thrust_iterators.h"

namespace thrust {

using ::cuda::maximum, ::cuda::minimum;
using std::distance, std::get, std::make_pair, std::make_tuple, std::max, std::min, std::pair,
    std::swap, std::tie, std::tuple;
using std::divides, std::equal_to, std::greater, std::less, std::minus, std::multiplies,
    std::negate, std::plus;

namespace detail {

struct policy {
    place where;
    bool waits;
    cudaStream_t stream;

    constexpr policy on(cudaStream_t chosen) const { return {where, waits, chosen}; }
    bool launches() const { return where != ON_HOST && !vns_is_in_kernel(); }

    template <class Work> void each(ptrdiff_t count, Work work) const {
        if (launches()) {
            vns::in_threads("a Thrust algorithm", stream, count, work);
            if (waits) cudaStreamSynchronize(stream);
        } else {
            for (ptrdiff_t i = 0; i < count; i++) work(i);
        }
    }
    template <class Work> void once(Work work) const {
        each(1, [=](ptrdiff_t) mutable { work(); });
    }
    template <class Work> auto result(Work work) const {
        using Result = decltype(work());
        if (!launches()) return work();
        device_vector<Result> kept(1);
        policy{where, true, stream}.once([=, to = kept.data().get()]() mutable { *to = work(); });
        return Result(kept[0]);
    }
};

template <class First> using if_no_policy = std::enable_if_t<!std::is_same_v<First, policy>>;
template <class First> constexpr policy policy_for = {place_of<First>, true};

} // namespace detail

constexpr detail::policy device = {detail::ON_DEVICE, true}, host = {detail::ON_HOST, true},
                         seq = host;
namespace cuda {
constexpr detail::policy par = device, par_nosync = {detail::ON_DEVICE, false};
}

#define VNS_POLICY detail::policy p
#define VNS_BARE(name) name = detail::bare(name)

template <class In, class F> In for_each(VNS_POLICY, In first, In last, F f) {
    return p.each(last - first, [f, VNS_BARE(first)](ptrdiff_t i) mutable { f(first[i]); }), last;
}
template <class In, class F> In for_each_n(VNS_POLICY, In first, ptrdiff_t count, F f) {
    return for_each(p, first, first + count, f);
}
template <class In, class Out, class F> Out transform(VNS_POLICY, In first, In last, Out out, F f) {
    p.each(last - first,
           [f, VNS_BARE(first), VNS_BARE(out)](ptrdiff_t i) mutable { out[i] = f(first[i]); });
    return out + (last - first);
}
template <class In, class Other, class Out, class F>
Out transform(VNS_POLICY, In first, In last, Other other, Out out, F f) {
    p.each(last - first, [f, VNS_BARE(first), VNS_BARE(other), VNS_BARE(out)](ptrdiff_t i) mutable {
        out[i] = f(first[i], other[i]);
    });
    return out + (last - first);
}
template <class In, class Out> Out copy(VNS_POLICY, In first, In last, Out out) {
    return transform(p, first, last, out, [](auto x) { return x; });
}
template <class Out, class F> void generate(VNS_POLICY, Out first, Out last, F f) {
    for_each(p, first, last, [f](auto &&x) mutable { x = f(); });
}
template <class Out, class T> void fill(VNS_POLICY, Out first, Out last, T value) {
    generate(p, first, last, [value] { return value; });
}
template <class Out, class T> Out fill_n(VNS_POLICY, Out first, ptrdiff_t count, T value) {
    return fill(p, first, first + count, value), first + count;
}
template <class Out, class T = int>
void sequence(VNS_POLICY, Out first, Out last, T start = 0, vns::same<T> step = 1) {
    p.each(last - first, [=, VNS_BARE(first)](ptrdiff_t i) { first[i] = start + step * i; });
}
template <class Map, class In, class Out>
Out gather(VNS_POLICY, Map first, Map last, In in, Out out) {
    return transform(p, first, last, out, [VNS_BARE(in)](ptrdiff_t at) { return in[at]; });
}
template <class In, class Map, class Out>
void scatter(VNS_POLICY, In first, In last, Map map, Out out) {
    p.each(last - first, [VNS_BARE(first), VNS_BARE(map), VNS_BARE(out)](ptrdiff_t i) {
        out[map[i]] = first[i];
    });
}

template <class In, class T = detail::value_of<In>, class Op = plus<T>>
T reduce(VNS_POLICY, In first, In last, T initial = {}, Op op = {}) {
    return p.result([=, count = last - first, VNS_BARE(first)] {
        return vns::fold(first, count, initial, op);
    });
}
template <class In, class F, class T, class Op>
T transform_reduce(VNS_POLICY, In first, In last, F f, T initial, Op op) {
    const auto terms = make_transform_iterator(first, f);
    return reduce(p, terms, terms + (last - first), initial, op);
}
template <class In, class Other, class T, class Op = plus<T>, class F = multiplies<T>>
T inner_product(VNS_POLICY, In first, In last, Other other, T initial, Op op = {}, F f = {}) {
    const auto term = [f, VNS_BARE(first), VNS_BARE(other)](ptrdiff_t i) mutable {
        return f(first[i], other[i]);
    };
    const counting_iterator<ptrdiff_t> indices;
    return transform_reduce(p, indices, indices + (last - first), term, initial, op);
}
template <class In, class Test> ptrdiff_t count_if(VNS_POLICY, In first, In last, Test test) {
    return transform_reduce(
        p, first, last, [test](auto x) mutable { return !!test(x); }, ptrdiff_t(0),
        plus<ptrdiff_t>());
}
template <class In, class T> ptrdiff_t count(VNS_POLICY, In first, In last, T value) {
    return count_if(p, first, last, [value](auto x) { return x == value; });
}

template <class In, class Out, class Op = plus<>>
Out inclusive_scan(VNS_POLICY, In first, In last, Out out, Op op = {}) {
    const ptrdiff_t count = last - first;
    p.once([=, VNS_BARE(first), VNS_BARE(out)] {
        vns::scan_with_each<detail::value_of<In>>(first, count, out, op);
    });
    return out + count;
}
template <class In, class Out, class T = detail::value_of<In>, class Op = plus<>>
Out exclusive_scan(VNS_POLICY, In first, In last, Out out, T initial = {}, Op op = {}) {
    const ptrdiff_t count = last - first;
    p.once([=, VNS_BARE(first), VNS_BARE(out)] {
        vns::scan_before_each(first, count, out, initial, op);
    });
    return out + count;
}
template <class Keys, class Values, class Less = less<>>
void stable_sort_by_key(VNS_POLICY, Keys first, Keys last, Values values, Less is_less = {}) {
    const auto keys = &*detail::bare(first);
    const auto carried = &*detail::bare(values);
    p.once([=, count = last - first] {
        vns::sort_pairs(keys, keys, carried, carried, count, is_less);
    });
}
template <class Keys, class Less = less<>>
void stable_sort(VNS_POLICY, Keys first, Keys last, Less is_less = {}) {
    stable_sort_by_key(p, first, last, vns::nothing, is_less);
}
template <class... A> void sort_by_key(VNS_POLICY, A... a) { stable_sort_by_key(p, a...); }
template <class... A> void sort(VNS_POLICY, A... a) { stable_sort(p, a...); }
template <class In> void reverse(VNS_POLICY, In first, In last) {
    p.once([VNS_BARE(first), VNS_BARE(last)] { std::reverse(first, last); });
}
template <class In, class Out, class Test>
Out copy_if(VNS_POLICY, In first, In last, Out out, Test test) {
    return out + p.result([test, VNS_BARE(first), VNS_BARE(last), VNS_BARE(out)] {
        return std::copy_if(first, last, out, test) - out;
    });
}

/* The standard library's function of that name, which gives a position in the range. */
#define VNS_FINDS(name)                                                                            \
    template <class In, class... A> In name(VNS_POLICY, In first, In last, A... a) {               \
        return first + p.result([a..., VNS_BARE(first), VNS_BARE(last)] {                          \
            return std::name(first, last, a...) - first;                                           \
        });                                                                                        \
    }                                                                                              \
    VNS_CHOOSES_POLICY(name)

/* With no policy, the first iterator says where the work runs. */
#define VNS_CHOOSES_POLICY(name)                                                                   \
    template <class First, class... A, class = detail::if_no_policy<First>>                        \
    auto name(First first, A... a) {                                                               \
        return name(detail::policy_for<First>, first, a...);                                       \
    }
VNS_FINDS(max_element)
VNS_FINDS(min_element)
VNS_FINDS(remove_if)
VNS_FINDS(unique)
VNS_CHOOSES_POLICY(copy_if)
VNS_CHOOSES_POLICY(count)
VNS_CHOOSES_POLICY(count_if)
VNS_CHOOSES_POLICY(exclusive_scan)
VNS_CHOOSES_POLICY(fill)
VNS_CHOOSES_POLICY(fill_n)
VNS_CHOOSES_POLICY(for_each)
VNS_CHOOSES_POLICY(for_each_n)
VNS_CHOOSES_POLICY(gather)
VNS_CHOOSES_POLICY(generate)
VNS_CHOOSES_POLICY(inclusive_scan)
VNS_CHOOSES_POLICY(inner_product)
VNS_CHOOSES_POLICY(reduce)
VNS_CHOOSES_POLICY(reverse)
VNS_CHOOSES_POLICY(scatter)
VNS_CHOOSES_POLICY(sequence)
VNS_CHOOSES_POLICY(sort)
VNS_CHOOSES_POLICY(sort_by_key)
VNS_CHOOSES_POLICY(stable_sort)
VNS_CHOOSES_POLICY(stable_sort_by_key)
VNS_CHOOSES_POLICY(transform)
VNS_CHOOSES_POLICY(transform_reduce)

/* Between the host and the device, the elements pass through a vector on each. */
template <class In, class Out> Out copy(In first, In last, Out out) {
    constexpr detail::place from = detail::place_of<In>, to = detail::place_of<Out>;
    if constexpr (from == detail::ANYWHERE || from == to) {
        return copy(detail::policy_for<Out>, first, last, out);
    } else {
        const ptrdiff_t count = last - first;
        std::vector<detail::value_of<In>> near(count);
        const size_t bytes = count * sizeof near[0];
        detail::value_of<In> *far = nullptr;
        if (cudaMalloc(&far, bytes)) throw std::bad_alloc();
        if constexpr (from == detail::ON_HOST) {
            std::copy(first, last, near.begin());
            cudaMemcpy(far, near.data(), bytes, cudaMemcpyHostToDevice);
            copy(device, far, far + count, out);
        } else {
            copy(device, first, last, far);
            cudaMemcpy(near.data(), far, bytes, cudaMemcpyDeviceToHost);
            std::copy(near.begin(), near.end(), out);
        }
        cudaFree(far);
        return out + count;
    }
}
template <class In, class Out> Out copy_n(In first, ptrdiff_t count, Out out) {
    return thrust::copy(first, first + count, out);
}

} // namespace thrust

#include <simulator/show_names.h>

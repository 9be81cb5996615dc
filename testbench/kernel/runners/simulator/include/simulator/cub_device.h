/* CUB's algorithms for the whole device. */
#pragma once

#include "cub_reducing.h"
#include "cub_sorting.h"

namespace cub {

namespace detail {

/* With no storage, the call only asks how much is needed. */
template <class Work>
cudaError_t on_device(const char *name, void *storage, size_t &bytes, cudaStream_t stream,
                      Work work) {
    constexpr size_t needed = 256;
    if (!storage) return bytes = needed, cudaSuccess;
    if (bytes < needed) return cudaErrorInvalidValue;
    vns::in_one_thread(name, stream, [=] { vns_use_storage(storage, needed, true), work(); });
    return cudaSuccess;
}

template <class Iterator> using value_of = std::decay_t<decltype(std::declval<Iterator>()[0])>;

} // namespace detail

#define VNS_CALL_OF(name, ...)                                                                     \
    static cudaError_t name(void *storage, size_t &bytes, __VA_ARGS__,                             \
                            cudaStream_t stream = nullptr)
#define VNS_ON_DEVICE(...)                                                                         \
    return detail::on_device("a CUB algorithm", storage, bytes, stream, [=] { __VA_ARGS__; })
#define VNS_REDUCTIONS(define)                                                                     \
    define(Sum, cub::Sum(), T{}) define(Min, cub::Min(), std::numeric_limits<T>::max())            \
        define(Max, cub::Max(), std::numeric_limits<T>::lowest())

struct DeviceReduce {
    template <class In, class Out, class Op, class T>
    VNS_CALL_OF(Reduce, In in, Out out, int64_t count, Op op, T initial) {
        VNS_ON_DEVICE(*out = vns::fold<std::decay_t<decltype(op(initial, *in))>>(in, count, initial,
                                                                                 op));
    }
#define VNS_WHOLE(name, op, initial)                                                               \
    template <class In, class T> VNS_CALL_OF(name, In in, T *out, int64_t count) {                 \
        return Reduce(storage, bytes, in, out, count, op, initial, stream);                        \
    }
    VNS_REDUCTIONS(VNS_WHOLE)
#define VNS_POSITION(name, find)                                                                   \
    template <class In, class T, class Index>                                                      \
    VNS_CALL_OF(name, In in, T *value, Index *at, int64_t count) {                                 \
        VNS_ON_DEVICE(if (count > 0) *value = in[ *at = find(in, in + count) - in]);               \
    }                                                                                              \
    template <class In, class Pair> VNS_CALL_OF(name, In in, Pair *out, int count) {               \
        return name(storage, bytes, in, &out->value, &out->key, count, stream);                    \
    }
    VNS_POSITION(ArgMin, std::min_element)
    VNS_POSITION(ArgMax, std::max_element)
};

struct DeviceSegmentedReduce {
    template <class In, class Out, class Starts, class Ends, class Op, class T>
    VNS_CALL_OF(Reduce, In in, Out out, int64_t segments, Starts starts, Ends ends, Op op,
                T initial) {
        VNS_ON_DEVICE(for (int64_t i = 0; i < segments; i++) out[i] =
                          vns::fold<std::decay_t<decltype(op(initial, *in))>>(
                              in + starts[i], ends[i] - starts[i], initial, op));
    }
#define VNS_SEGMENTS(name, op, initial)                                                            \
    template <class In, class T, class Starts, class Ends>                                         \
    VNS_CALL_OF(name, In in, T *out, int64_t segments, Starts starts, Ends ends) {                 \
        return Reduce(storage, bytes, in, out, segments, starts, ends, op, initial, stream);       \
    }
    VNS_REDUCTIONS(VNS_SEGMENTS)
};

struct DeviceScan {
    template <class In, class Out, class Op>
    VNS_CALL_OF(InclusiveScan, In in, Out out, Op op, int64_t count) {
        VNS_ON_DEVICE(
            vns::scan_with_each<std::decay_t<decltype(op(*in, *in))>>(in, count, out, op));
    }
    template <class In, class Out, class Op, class T>
    VNS_CALL_OF(ExclusiveScan, In in, Out out, Op op, T initial, int64_t count) {
        VNS_ON_DEVICE(vns::scan_before_each<std::decay_t<decltype(op(initial, *in))>>(
            in, count, out, initial, op));
    }
    template <class In, class Out> VNS_CALL_OF(InclusiveSum, In in, Out out, int64_t count) {
        return InclusiveScan(storage, bytes, in, out, cub::Sum(), count, stream);
    }
    template <class In, class Out> VNS_CALL_OF(ExclusiveSum, In in, Out out, int64_t count) {
        return ExclusiveScan(storage, bytes, in, out, cub::Sum(), detail::value_of<In>{}, count,
                             stream);
    }
};

struct DeviceSelect {
    template <class In, class Flags, class Out, class Count>
    VNS_CALL_OF(Flagged, In in, Flags flags, Out out, Count selected, int64_t count) {
        VNS_ON_DEVICE(int64_t kept = 0;
                      for (int64_t i = 0; i < count; i++) if (flags[i]) out[kept++] = in[i];
                      *selected = kept);
    }
    template <class In, class Out, class Count, class Test>
    VNS_CALL_OF(If, In in, Out out, Count selected, int64_t count, Test test) {
        VNS_ON_DEVICE(*selected = std::copy_if(in, in + count, out, test) - out);
    }
};

#define VNS_DEVICE_SORTS(Direction, falls)                                                         \
    template <class Key, class Value>                                                              \
    VNS_CALL_OF(SortPairs##Direction, const Key *keys, Key *keys_out, const Value *values,         \
                Value *values_out, int64_t count, int low = 0, int high = 8 * sizeof(Key)) {       \
        VNS_ON_DEVICE(vns::sort_pairs(keys, keys_out, values, values_out, count,                   \
                                      detail::radix_order<Key>{falls, low, high}));                \
    }                                                                                              \
    template <class Key>                                                                           \
    VNS_CALL_OF(SortKeys##Direction, const Key *keys, Key *out, int64_t count, int low = 0,        \
                int high = 8 * sizeof(Key)) {                                                      \
        return SortPairs##Direction(storage, bytes, keys, out, vns::nothing, vns::nothing, count,  \
                                    low, high, stream);                                            \
    }
struct DeviceRadixSort {
    VNS_DEVICE_SORTS(, false)
    VNS_DEVICE_SORTS(Descending, true)
};

} // namespace cub

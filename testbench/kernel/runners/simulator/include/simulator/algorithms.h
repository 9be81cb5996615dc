/* What CUB's and Thrust's algorithms for a whole device are made of. */
#pragma once

#include <algorithm>
#include <vector>

namespace vns {

/* Runs `work` as a kernel of one thread. */
template <class Work> void in_one_thread(const char *name, cudaStream_t stream, Work work) {
    stage(name, work);
    launch(1, 1, 0, stream);
}

/* Runs `work(i)` in a thread for each i, so that a race between two of them shows. */
template <class Work>
void in_threads(const char *name, cudaStream_t stream, int64_t count, Work work) {
    constexpr unsigned threads = 64;
    if (count <= 0) return;
    stage(name, [=]() mutable {
        const int64_t i = (int64_t)blockIdx.x * threads + threadIdx.x;
        if (i < count) work(i);
    });
    launch((count + threads - 1) / threads, threads, 0, stream);
}

/* In pairs, which keeps the rounding error near that of a GPU's tree. */
template <class T, class In, class Op> T fold(In in, int64_t count, T initial, Op op) {
    T pending[64];
    int depth = 0;
    for (int64_t i = 0; i < count; i++) {
        T total = in[i];
        for (int64_t bits = i; bits & 1; bits /= 2) total = op(pending[--depth], total);
        pending[depth++] = total;
    }
    for (int i = 0; i < depth; i++) initial = op(initial, pending[i]);
    return initial;
}

template <class T, class In, class Out, class Op>
void scan_with_each(In in, int64_t count, Out out, Op op) {
    T total = {};
    for (int64_t i = 0; i < count; i++) out[i] = total = i ? T(op(total, in[i])) : T(in[i]);
}

template <class T, class In, class Out, class Op>
void scan_before_each(In in, int64_t count, Out out, T total, Op op) {
    for (int64_t i = 0; i < count; i++) {
        const T next = op(total, in[i]);
        out[i] = total, total = next;
    }
}

template <class Key, class Value> struct sorted {
    Key key;
    Value value;
    int64_t position;
};

/* std::stable_sort would take its scratch from the host. */
template <class Entry, class Less> void sort_stably(Entry *entries, int64_t count, Less less) {
    std::sort(entries, entries + count, [&](const Entry &a, const Entry &b) {
        return less(a.key, b.key) || (!less(b.key, a.key) && a.position < b.position);
    });
}

/* The results may replace the operands. `values` may be `nothing`. */
template <class Key, class Value, class Less>
void sort_pairs(const Key *keys, Key *keys_out, const Value *values, Value *values_out,
                int64_t count, Less less) {
    std::vector<sorted<Key, Value>> entries(count);
    for (int64_t i = 0; i < count; i++) entries[i] = {keys[i], values ? values[i] : Value(), i};
    sort_stably(entries.data(), count, less);
    for (int64_t i = 0; i < count; i++) {
        keys_out[i] = entries[i].key;
        if (values) values_out[i] = entries[i].value;
    }
}
constexpr char *nothing = nullptr;

} // namespace vns

/* CUB's reductions and scans. */
#pragma once

#include "cub_groups.h"

namespace cub {

using Sum = std::plus<>;
using Max = cuda::maximum<>;
using Min = cuda::minimum<>;
using Equality = std::equal_to<>;
using Inequality = std::not_equal_to<>;
using Difference = std::minus<>;

template <class K, class V> struct KeyValuePair {
    using Key = K;
    using Value = V;
    K key;
    V value;
    KeyValuePair() = default;
    KeyValuePair(const K &k, const V &v) : key(k), value(v) {}
};

struct ArgMax {
    template <class Pair> Pair operator()(const Pair &a, const Pair &b) const {
        return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
    }
};

struct ArgMin {
    template <class Pair> Pair operator()(const Pair &a, const Pair &b) const {
        return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
    }
};

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS
};

namespace detail {

/* Only the first thread gets the result. The others keep partial ones. */
template <class T, class Group> struct reducer : Group {
    using Group::Group;

    template <class Op> T Reduce(T value, Op op, int valid = Group::size) {
        const unsigned count = min((unsigned)max(valid, 1), Group::size);
        this->meet(
            value,
            [&](vns::members<T> all) {
                for (unsigned step = 1; step < count; step *= 2) {
                    for (unsigned i = 0; i + step < count; i += 2 * step)
                        all[i] = op(all[i], all[i + step]);
                }
            },
            count);
        return value;
    }
    template <int N, class Op> T Reduce(T (&values)[N], Op op) {
        T own = values[0];
        for (int i = 1; i < N; i++) own = op(own, values[i]);
        return Reduce(own, op);
    }
    T Sum(T value, int valid = Group::size) { return Reduce(value, std::plus<T>(), valid); }
    template <int N> T Sum(T (&values)[N]) { return Reduce(values, std::plus<T>()); }
    T Max(T value, int valid = Group::size) { return Reduce(value, cub::Max(), valid); }
    T Min(T value, int valid = Group::size) { return Reduce(value, cub::Min(), valid); }

    /* The first thread of each segment gets its result. */
    template <class Op> T HeadSegmentedReduce(T value, bool is_head, Op op) {
        return in_segments({value, is_head, false}, op);
    }
    template <class Op> T TailSegmentedReduce(T value, bool is_tail, Op op) {
        return in_segments({value, false, is_tail}, op);
    }
    T HeadSegmentedSum(T value, bool is_head) {
        return HeadSegmentedReduce(value, is_head, std::plus<T>());
    }
    T TailSegmentedSum(T value, bool is_tail) {
        return TailSegmentedReduce(value, is_tail, std::plus<T>());
    }

  private:
    struct share {
        T value;
        bool is_head, is_tail;
    };

    template <class Op> T in_segments(share own, Op op) {
        this->meet(own, [&](vns::members<share> all) {
            for (unsigned i = Group::size - 1; i > 0; i--) {
                if (all[i].is_head || all[i - 1].is_tail) continue;
                all[i - 1].value = op(all[i - 1].value, all[i].value);
            }
        });
        return own.value;
    }
};

/* Inputs and outputs are values or arrays. `last` is nothing, a T that gets the total, or a
 * function that the first warp calls with the total, and whose first result starts the scan. */
template <class T, class Group> class scanner : public Group {
    struct share {
        T own, before, total;
    };

    template <class Op, class... Last>
    void scan(const T *in, T *out, int count, bool is_inclusive, const T *initial, Op op,
              Last &...last) {
        share s = {in[0], in[0], in[0]};
        for (int i = 1; i < count; i++) s.own = op(s.own, in[i]);
        this->meet(s, [&](vns::members<share> all) {
            T total = all[0].own;
            for (unsigned i = 1; i < Group::size; i++)
                all[i].before = total, total = op(total, all[i].own);
            for (unsigned i = 0; i < Group::size; i++) all[i].total = total;
        });
        (finish(s, initial, last), ...);
        bool has_before = Group::rank() > 0;
        if (initial) s.before = has_before ? op(*initial, s.before) : *initial, has_before = true;
        for (int i = 0; i < count; i++, has_before = true) {
            const T after = has_before ? op(s.before, in[i]) : in[i];
            out[i] = is_inclusive ? after : s.before;
            s.before = after;
        }
    }

    void finish(share &s, const T *&, T &total) { total = s.total; }
    template <class Prefix> void finish(share &s, const T *&initial, Prefix &prefix) {
        if (Group::rank() < warpSize) s.own = prefix(s.total);
        initial = &(s.own = Broadcast(s.own, 0));
    }

    template <class Out> static constexpr int count = sizeof(Out) / sizeof(T);
    static const T *first(const T &value) { return &value; }
    template <int N> static const T *first(const T (&values)[N]) { return values; }
    template <class Op>
    using if_operator = decltype(std::declval<Op>()(std::declval<T>(), std::declval<T>()));

  public:
    using Group::Group;

    T Broadcast(T value, unsigned from) {
        this->meet_again(value, [&](vns::members<T> all) {
            for (unsigned i = 0; i < Group::size; i++) all[i] = all[from];
        });
        return value;
    }

    template <class Out, class Op, class = if_operator<Op>, class... Last>
    void InclusiveScan(const vns::same<Out> &in, Out &out, Op op, Last &...last) {
        scan(first(in), (T *)&out, count<Out>, true, nullptr, op, last...);
    }
    template <class Out, class Op, class = if_operator<Op>, class... Last>
    void InclusiveScan(const vns::same<Out> &in, Out &out, T initial, Op op, Last &...last) {
        scan(first(in), (T *)&out, count<Out>, true, &initial, op, last...);
    }
    template <class Out, class Op, class = if_operator<Op>, class... Last>
    void ExclusiveScan(const vns::same<Out> &in, Out &out, Op op, Last &...last) {
        scan(first(in), (T *)&out, count<Out>, false, nullptr, op, last...);
    }
    template <class Out, class Op, class = if_operator<Op>, class... Last>
    void ExclusiveScan(const vns::same<Out> &in, Out &out, T initial, Op op, Last &...last) {
        scan(first(in), (T *)&out, count<Out>, false, &initial, op, last...);
    }
    template <class Op> void Scan(T in, T &inclusive, T &exclusive, Op op) {
        InclusiveScan(in, inclusive, op), ExclusiveScan(in, exclusive, op);
    }
    template <class Op> void Scan(T in, T &inclusive, T &exclusive, T initial, Op op) {
        InclusiveScan(in, inclusive, initial, op), ExclusiveScan(in, exclusive, initial, op);
    }
    template <class Out, class... Last>
    void InclusiveSum(const vns::same<Out> &in, Out &out, Last &...last) {
        InclusiveScan(in, out, std::plus<T>(), last...);
    }
    template <class Out, class... Last>
    void ExclusiveSum(const vns::same<Out> &in, Out &out, Last &...last) {
        ExclusiveScan(in, out, T{}, std::plus<T>(), last...);
    }
};

} // namespace detail

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockReduce,
               detail::reducer<T, detail::block_group<X * Y * Z, (X * Y * Z / 32 + 1) * sizeof(T)>>)
template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockScan,
               detail::scanner<T, detail::block_group<X * Y * Z, (X * Y * Z / 32 + 1) * sizeof(T)>>)
template <class T, int WIDTH = 32>
VNS_COLLECTIVE(WarpReduce, detail::reducer<T, detail::warp_group<WIDTH>>)
template <class T, int WIDTH = 32>
VNS_COLLECTIVE(WarpScan, detail::scanner<T, detail::warp_group<WIDTH>>)

template <int WIDTH, class T>
T ShuffleIndex(T value, int from, unsigned mask) {
    return vns::shuffle("ShuffleIndex", mask, value, vns::lane_at(from, WIDTH));
}

} // namespace cub

/* CUB's sorts and its histogram, for a block or a warp. */
#pragma once

#include "algorithms.h"
#include "cub_groups.h"

namespace cub {

enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

namespace detail {

/* Compares some bits of two keys, taken as unsigned numbers of the same order. The two zeros are
 * one. */
template <class Key> struct radix_order {
    bool falls;
    int low, high;

    uint64_t digits(Key key) const {
        const uint64_t bits = vns::bits_of(key), sign = uint64_t(1) << (8 * sizeof(Key) - 1);
        const uint64_t whole = std::is_integral_v<Key>
                                   ? (std::is_signed_v<Key> ? bits ^ sign : bits)
                               : bits > sign ? bits ^ (sign - 1 + sign)
                                             : bits | sign;
        return high > low ? whole >> low << (64 - high + low) : 0;
    }
    bool operator()(Key a, Key b) const {
        return falls ? digits(a) > digits(b) : digits(a) < digits(b);
    }
};

template <class Key, class Value, int ITEMS, class Group> class sorter : public Group {
    static constexpr int THREADS = Group::size;
    struct share {
        Key *keys;
        Value *values;
    };

  protected:
    template <class Less>
    void sort(bool to_striped, Key *keys, Value *values, Less less, int valid = THREADS * ITEMS) {
        share own = {keys, values};
        this->meet(own, [&](vns::members<share> all) {
            static vns::sorted<Key, Value> entries[THREADS * ITEMS];
            const int count = min(valid, THREADS * ITEMS);
            for (int at = 0; at < count; at++) {
                const share &s = all[at / ITEMS];
                entries[at] = {s.keys[at % ITEMS], values ? s.values[at % ITEMS] : Value(), at};
            }
            vns::sort_stably(entries, count, less);
            for (int at = 0; at < count; at++) {
                const share &s = all[to_striped ? at % THREADS : at / ITEMS];
                const int i = to_striped ? at / THREADS : at % ITEMS;
                s.keys[i] = entries[at].key;
                if (values) s.values[i] = entries[at].value;
            }
        });
    }

  public:
    using Group::Group;
};

template <class Key, class Value, int ITEMS, class Group>
struct radix_sorter : sorter<Key, Value, ITEMS, Group> {
    using radix_sorter::sorter::sorter;

#define VNS_RADIX_SORT(name, falls, to_striped)                                                    \
    void name(Key(&keys)[ITEMS], int low = 0, int high = 8 * sizeof(Key)) {                        \
        this->sort(to_striped, keys, nullptr, radix_order<Key>{falls, low, high});                 \
    }                                                                                              \
    void name(Key(&keys)[ITEMS], Value(&values)[ITEMS], int low = 0, int high = 8 * sizeof(Key)) { \
        this->sort(to_striped, keys, values, radix_order<Key>{falls, low, high});                  \
    }
    VNS_RADIX_SORT(Sort, false, false)
    VNS_RADIX_SORT(SortDescending, true, false)
    VNS_RADIX_SORT(SortBlockedToStriped, false, true)
    VNS_RADIX_SORT(SortDescendingBlockedToStriped, true, true)
};

template <class Key, class Value, int ITEMS, class Group>
struct merge_sorter : sorter<Key, Value, ITEMS, Group> {
    using merge_sorter::sorter::sorter;

#define VNS_MERGE_SORT(name)                                                                       \
    template <class Less> void name(Key(&keys)[ITEMS], Less less, int valid = INT_MAX, Key = {}) { \
        this->sort(false, keys, nullptr, less, valid);                                             \
    }                                                                                              \
    template <class Less>                                                                          \
    void name(Key(&keys)[ITEMS], Value(&values)[ITEMS], Less less, int valid = INT_MAX,            \
              Key = {}) {                                                                          \
        this->sort(false, keys, values, less, valid);                                              \
    }
    VNS_MERGE_SORT(Sort)
    VNS_MERGE_SORT(StableSort)
};

template <class T, int THREADS, int ITEMS, int BINS> struct counter : block_group<THREADS, 1> {
    using counter::block_group::block_group;

    template <class Count> void InitHistogram(Count *counts) {
        for (int bin = vns_rank; bin < BINS; bin += THREADS) counts[bin] = 0;
    }
    template <class Count> void Composite(T (&items)[ITEMS], Count *counts) {
        for (const T &item : items)
            vns::update(counts + item, 0, [](Count old) { return old + 1; });
    }
    template <class Count> void Histogram(T (&items)[ITEMS], Count *counts) {
        InitHistogram(counts);
        __syncthreads();
        Composite(items, counts);
    }
};

} // namespace detail

template <class Key, int X, int ITEMS, class Value = NullType, int RADIX_BITS = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS>
VNS_COLLECTIVE(
    BlockRadixSort,
    detail::radix_sorter<Key, Value, ITEMS, detail::block_group<X, X * ITEMS * sizeof(Key)>>)
template <class Key, int X, int ITEMS, class Value = NullType, int Y = 1, int Z = 1>
VNS_COLLECTIVE(
    BlockMergeSort,
    detail::merge_sorter<Key, Value, ITEMS,
                         detail::block_group<X * Y * Z, X * Y * Z * ITEMS * sizeof(Key)>>)
template <class Key, int ITEMS, int WIDTH = 32, class Value = NullType>
VNS_COLLECTIVE(WarpMergeSort, detail::merge_sorter<Key, Value, ITEMS, detail::warp_group<WIDTH>>)
template <class T, int X, int ITEMS, int BINS, BlockHistogramAlgorithm = BLOCK_HISTO_SORT,
          int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockHistogram, detail::counter<T, X * Y * Z, ITEMS, BINS>)

} // namespace cub

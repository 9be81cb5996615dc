/* CUB's loads, stores, exchanges and sort for a block. Items are blocked when a thread has
 * consecutive ones, and striped when consecutive threads have. */
#pragma once

#include <algorithm>

#include "cub_groups.h"

namespace cub {

enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT,
    BLOCK_LOAD_STRIPED,
    BLOCK_LOAD_VECTORIZE,
    BLOCK_LOAD_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT,
    BLOCK_STORE_STRIPED,
    BLOCK_STORE_VECTORIZE,
    BLOCK_STORE_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

namespace detail {

/* The algorithms that transpose go through the storage. */
template <class T, int THREADS, int ITEMS, int ALGORITHM>
class mover : public block_group<THREADS, ALGORITHM >= BLOCK_LOAD_TRANSPOSE &&
                                                  ALGORITHM <= BLOCK_LOAD_WARP_TRANSPOSE
                                              ? THREADS * ITEMS * sizeof(T)
                                              : 1> {
    using group = typename mover::block_group;

    static int position(int i) {
        return ALGORITHM == BLOCK_LOAD_STRIPED ? i * THREADS + vns_rank : vns_rank * ITEMS + i;
    }
    void use_storage() {
        char nothing = 0;
        if (ALGORITHM >= BLOCK_LOAD_TRANSPOSE) this->meet(nothing, [](vns::members<char>) {});
    }

  public:
    mover() = default;
    mover(typename group::TempStorage &storage) : group(storage) {}

    template <class In> void Load(In in, T (&items)[ITEMS], int valid = THREADS * ITEMS) {
        for (int i = 0; i < ITEMS && position(i) < valid; i++) items[i] = in[position(i)];
        use_storage();
    }
    template <class In, class Fill> void Load(In in, T (&items)[ITEMS], int valid, Fill fill) {
        for (T &item : items) item = fill;
        Load(in, items, valid);
    }
    template <class Out> void Store(Out out, T (&items)[ITEMS], int valid = THREADS * ITEMS) {
        use_storage();
        for (int i = 0; i < ITEMS && position(i) < valid; i++) out[position(i)] = items[i];
    }
};

/* A key as an unsigned number of the same order. The two zeros are one. */
template <class Key> uint64_t radix_bits(Key key) {
    const uint64_t bits = vns::bits_of(key), sign = uint64_t(1) << (8 * sizeof(Key) - 1);
    if constexpr (std::is_integral_v<Key>) return std::is_signed_v<Key> ? bits ^ sign : bits;
    return bits > sign ? bits ^ (sign - 1 + sign) : bits | sign;
}

} // namespace detail

template <class T, int X, int ITEMS, BlockLoadAlgorithm ALGORITHM = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1>
struct BlockLoad : detail::mover<T, X * Y * Z, ITEMS, ALGORITHM> {
    using BlockLoad::mover::mover;
};

template <class T, int X, int ITEMS, BlockStoreAlgorithm ALGORITHM = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1>
struct BlockStore : detail::mover<T, X * Y * Z, ITEMS, ALGORITHM> {
    using BlockStore::mover::mover;
};

template <class T, int X, int ITEMS, bool = false, int Y = 1, int Z = 1>
class BlockExchange : public detail::block_group<X * Y * Z, X * Y * Z * ITEMS * sizeof(T)> {
    static constexpr int THREADS = X * Y * Z;
    struct share {
        const T *in;
        T out[ITEMS];
    };

    /* `target` gives the position in the whole of item i of a thread. */
    template <class Target> void exchange(const T *in, T *out, bool to_striped, Target target) {
        share own = {in, {}};
        this->meet(own, [&](vns::members<share> all) {
            for (int at = 0; at < THREADS * ITEMS; at++) {
                const int to = target(at / ITEMS, at % ITEMS);
                (to_striped ? all[to % THREADS].out[to / THREADS]
                            : all[to / ITEMS].out[to % ITEMS]) = all[at / ITEMS].in[at % ITEMS];
            }
        });
        for (int i = 0; i < ITEMS; i++) out[i] = own.out[i];
    }

  public:
    using BlockExchange::block_group::block_group;

    void BlockedToStriped(T *in, T *out = nullptr) {
        exchange(in, out ? out : in, true, [](int thread, int i) { return thread * ITEMS + i; });
    }
    void StripedToBlocked(T *in, T *out = nullptr) {
        exchange(in, out ? out : in, false, [](int thread, int i) { return i * THREADS + thread; });
    }
};

template <class Key, int X, int ITEMS, class Value = NullType, int RADIX_BITS = 4>
class BlockRadixSort : public detail::block_group<X, X * ITEMS * sizeof(Key)> {
    struct share {
        Key *keys;
        Value *values;
    };
    struct entry {
        uint64_t order;
        int position;
        Key key;
        Value value;
    };

    void sort(bool falls, bool to_striped, Key *keys, Value *values, int low = 0,
              int high = 8 * sizeof(Key)) {
        share own = {keys, values};
        this->meet(own, [&](vns::members<share> all) {
            static entry entries[X * ITEMS];
            for (int at = 0; at < X * ITEMS; at++) {
                const share &s = all[at / ITEMS];
                const uint64_t bits =
                    high > low ? detail::radix_bits(s.keys[at % ITEMS]) >> low << (64 - high + low)
                               : 0;
                entries[at] = {falls ? ~bits : bits, at, s.keys[at % ITEMS],
                               values ? s.values[at % ITEMS] : Value()};
            }
            std::sort(entries, entries + X * ITEMS, [](const entry &a, const entry &b) {
                return a.order != b.order ? a.order < b.order : a.position < b.position;
            });
            for (int at = 0; at < X * ITEMS; at++) {
                const share &s = all[to_striped ? at % X : at / ITEMS];
                const int i = to_striped ? at / X : at % ITEMS;
                s.keys[i] = entries[at].key;
                if (values) s.values[i] = entries[at].value;
            }
        });
    }

  public:
    using BlockRadixSort::block_group::block_group;

#define VNS_SORT(name, falls, to_striped)                                                          \
    void name(Key(&keys)[ITEMS], int low = 0, int high = 8 * sizeof(Key)) {                        \
        sort(falls, to_striped, keys, nullptr, low, high);                                         \
    }                                                                                              \
    void name(Key(&keys)[ITEMS], Value(&values)[ITEMS], int low = 0, int high = 8 * sizeof(Key)) { \
        sort(falls, to_striped, keys, values, low, high);                                          \
    }
    VNS_SORT(Sort, false, false)
    VNS_SORT(SortDescending, true, false)
    VNS_SORT(SortBlockedToStriped, false, true)
    VNS_SORT(SortDescendingBlockedToStriped, true, true)
#undef VNS_SORT
};

template <int THREADS, class Out, class T, int ITEMS>
void StoreDirectStriped(int rank, Out out, T (&items)[ITEMS], int valid = THREADS * ITEMS) {
    for (int i = 0; i < ITEMS && i * THREADS + rank < valid; i++)
        out[i * THREADS + rank] = items[i];
}

template <int THREADS, class In, class T, int ITEMS>
void LoadDirectStriped(int rank, In in, T (&items)[ITEMS], int valid = THREADS * ITEMS) {
    for (int i = 0; i < ITEMS && i * THREADS + rank < valid; i++) items[i] = in[i * THREADS + rank];
}

} // namespace cub

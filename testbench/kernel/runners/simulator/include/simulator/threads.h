/* Barriers, fences, the intrinsics of a warp, and loads and stores with hints. */
#pragma once

/* Barriers on different lines are different barriers. */
inline void __syncthreads(int line = __builtin_LINE()) {
    vns_barrier(line, false, nullptr, nullptr);
}
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
    return vns_barrier(line, vote, nullptr, nullptr);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
    return __syncthreads_count(vote, line) > 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
    return __syncthreads_count(!vote, line) == 0;
}

inline void __syncwarp(unsigned mask = ~0u) { vns_sync_warp(mask); }
inline unsigned __activemask() { return vns_active_lanes(); }
inline void __threadfence() { vns_fence(false); }
inline void __threadfence_system() { vns_fence(false); }
inline void __threadfence_block() { vns_fence(true); }
inline void __nanosleep(unsigned) { vns_yield(); }
inline long long clock64() { return vns_clock(); }
inline void __prof_trigger(int) {}
inline void __brkpt() { vns_raise("crash", "it calls __brkpt"); }
[[noreturn]] inline void __trap() { vns_raise("crash", "it calls __trap"); }

namespace vns {

inline unsigned lane() { return vns_rank % warpSize; }

/* The lane that each kind of shuffle reads, in segments of `width` lanes. */
inline unsigned checked_width(int width) {
    if (width < 1 || width > warpSize || (width & (width - 1))) {
        vns_raise("warp mask", "the width of a shuffle must be a power of two up to 32");
    }
    return width;
}
inline unsigned lane_at(unsigned index, unsigned width) {
    return (lane() & ~(width - 1)) | (index & (width - 1));
}
inline unsigned lane_up(unsigned delta, unsigned width) {
    return (lane() & (width - 1)) >= delta % warpSize ? lane() - delta % warpSize : lane();
}
inline unsigned lane_down(unsigned delta, unsigned width) {
    return (lane() & (width - 1)) + delta % warpSize < width ? lane() + delta % warpSize : lane();
}
inline unsigned lane_xor(unsigned bits, unsigned width) {
    const unsigned other = lane() ^ bits % warpSize;
    return other <= (lane() | (width - 1)) ? other : lane();
}

/* A value of any size, eight bytes at a time. */
template <class T> T shuffle(const char *name, unsigned mask, T value, unsigned source) {
    if constexpr (sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0) {
        return from_bits<T>(vns_shuffle(name, mask, bits_of(value), source));
    } else {
        uint64_t words[(sizeof(T) + 7) / 8] = {};
        __builtin_memcpy(words, &value, sizeof value);
        for (uint64_t &word : words) word = vns_shuffle(name, mask, word, source);
        __builtin_memcpy((void *)&value, words, sizeof value);
        return value;
    }
}

/* What the threads of a collective brought, by lane or by rank. */
template <class Item> struct members {
    void **entries;
    unsigned count;
    bool has(unsigned i) const { return entries[i] != nullptr; }
    Item &operator[](unsigned i) const { return **(Item **)entries[i]; }
};

template <class Item, class Work> struct collective {
    Item *item;
    Work *work;
    static void run(void **entries, unsigned count) {
        unsigned first = 0;
        while (!entries[first]) first++;
        (*((collective *)entries[first])->work)(members<Item>{entries, count});
    }
};

/* Each waits for the threads, then runs `work` once on all their items. */
template <class Item, class Work>
void in_warp(const char *name, unsigned mask, unsigned needed, Item &item, Work work) {
    collective<Item, Work> entry = {&item, &work};
    vns_combine_warp(name, mask, needed, entry.run, &entry);
}
template <class Item, class Work> void in_block(Item &item, Work work) {
    collective<Item, Work> entry = {&item, &work};
    vns_barrier(0, false, entry.run, &entry);
}

template <class Item, class Work> void in_tile(unsigned size, Item &item, Work work) {
    collective<Item, Work> entry = {&item, &work};
    vns_tile_barrier(size, entry.run, &entry);
}

/* The work that leaves every member with the total. */
template <class T, class Op> auto reducing(Op op) {
    return [op](members<T> all) mutable {
        unsigned first = 0;
        while (!all.has(first)) first++;
        for (unsigned i = first + 1; i < all.count; i++) {
            if (all.has(i)) all[first] = op(all[first], all[i]);
        }
        for (unsigned i = first + 1; i < all.count; i++) {
            if (all.has(i)) all[i] = all[first];
        }
    };
}

inline unsigned match(const char *name, unsigned mask, uint64_t bits, bool *is_unanimous) {
    struct entry {
        uint64_t bits;
        unsigned equal, present;
    } own = {bits, 0, 0};
    in_warp(name, mask, 0, own, [](members<entry> all) {
        for (unsigned i = 0; i < all.count; i++) {
            for (unsigned j = 0; all.has(i) && j < all.count; j++) {
                all[i].present |= (unsigned)all.has(j) << j;
                all[i].equal |= (unsigned)(all.has(j) && all[i].bits == all[j].bits) << j;
            }
        }
    });
    *is_unanimous = own.equal == own.present;
    return own.equal;
}

} // namespace vns

#define VNS_SHUFFLE(T, name, Index, source)                                                        \
    inline T name(unsigned mask, T value, Index index, int width = warpSize) {                     \
        return vns::shuffle(#name, mask, value, vns::source(index, vns::checked_width(width)));    \
    }
#define VNS_SHUFFLES(T)                                                                            \
    VNS_SHUFFLE(T, __shfl_sync, int, lane_at)                                                      \
    VNS_SHUFFLE(T, __shfl_up_sync, unsigned, lane_up)                                              \
    VNS_SHUFFLE(T, __shfl_down_sync, unsigned, lane_down)                                          \
    VNS_SHUFFLE(T, __shfl_xor_sync, int, lane_xor)
VNS_SHUFFLES(int)
VNS_SHUFFLES(unsigned)
VNS_SHUFFLES(long)
VNS_SHUFFLES(unsigned long)
VNS_SHUFFLES(long long)
VNS_SHUFFLES(unsigned long long)
VNS_SHUFFLES(float)
VNS_SHUFFLES(double)

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return (unsigned)vns_vote("__ballot_sync", mask, vote);
}
inline int __any_sync(unsigned mask, int vote) {
    return (unsigned)vns_vote("__any_sync", mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
    return (unsigned)vns_vote("__all_sync", mask, !vote) == 0;
}
inline int __uni_sync(unsigned mask, int vote) {
    const uint64_t votes = vns_vote("__uni_sync", mask, vote);
    return (unsigned)votes == 0 || (unsigned)votes == votes >> 32;
}

template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    bool is_unanimous;
    return vns::match("__match_any_sync", mask, vns::bits_of(value), &is_unanimous);
}
template <class T> unsigned __match_all_sync(unsigned mask, T value, int *all) {
    bool is_unanimous;
    vns::match("__match_all_sync", mask, vns::bits_of(value), &is_unanimous);
    return (*all = is_unanimous) ? mask : 0;
}

#define VNS_REDUCE(T, name, formula)                                                               \
    inline T name(unsigned mask, T value) {                                                        \
        vns::in_warp(#name, mask, 0, value, vns::reducing<T>([](T a, T b) { return formula; }));   \
        return value;                                                                              \
    }
VNS_REDUCE(int, __reduce_add_sync, (unsigned)a + b)
VNS_REDUCE(int, __reduce_min_sync, min(a, b))
VNS_REDUCE(int, __reduce_max_sync, max(a, b))
VNS_REDUCE(unsigned, __reduce_add_sync, a + b)
VNS_REDUCE(unsigned, __reduce_min_sync, min(a, b))
VNS_REDUCE(unsigned, __reduce_max_sync, max(a, b))
VNS_REDUCE(unsigned, __reduce_and_sync, (a & b))
VNS_REDUCE(unsigned, __reduce_or_sync, a | b)
VNS_REDUCE(unsigned, __reduce_xor_sync, a ^ b)
#undef VNS_REDUCE

template <class T> T __ldg(const T *p) { return *p; }
template <class T> T __ldca(const T *p) { return *p; }
template <class T> T __ldcg(const T *p) { return *p; }
template <class T> T __ldcs(const T *p) { return *p; }
template <class T> T __ldlu(const T *p) { return *p; }
template <class T> T __ldcv(const T *p) { return *p; }
template <class T> void __stwb(T *p, vns::same<T> value) { *p = value; }
template <class T> void __stcg(T *p, vns::same<T> value) { *p = value; }
template <class T> void __stcs(T *p, vns::same<T> value) { *p = value; }
template <class T> void __stwt(T *p, vns::same<T> value) { *p = value; }

inline unsigned __isShared(const void *p) { return vns_is_shared(p); }
inline unsigned __isLocal(const void *p) { return vns_is_local(p); }
inline unsigned __isGlobal(const void *p) { return !__isShared(p) && !__isLocal(p); }

/* These have no definition, so only a function that reaches one is refused. An address as a number
 * is of use only to PTX. */
size_t __cvta_generic_to_shared(const void *);
size_t __cvta_generic_to_global(const void *);
void *__cvta_shared_to_generic(size_t);
template <class T = void, class... A> T tex1D(A...);
template <class T = void, class... A> T tex1Dfetch(A...);
template <class T = void, class... A> T tex2D(A...);
template <class T = void, class... A> T tex2DLayered(A...);
template <class T = void, class... A> T tex3D(A...);
template <class T = void, class... A> T surf1Dread(A...);
template <class T = void, class... A> T surf1Dwrite(A...);
template <class T = void, class... A> T surf2Dread(A...);
template <class T = void, class... A> T surf2Dwrite(A...);
template <class T = void, class... A> T surf3Dread(A...);
template <class T = void, class... A> T surf3Dwrite(A...);

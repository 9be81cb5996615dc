/* Cooperative groups, with their reductions, scans and asynchronous copies. */
#pragma once

#include <utility>

#include <simulator/hide_names.h>

#include "simulator/copies.h"

namespace cooperative_groups {

/* The grid, a block, some warps, or some lanes of a warp. For warps, `mask` counts the threads. */
class thread_group {
  public:
    enum extent { LANES, WARPS, BLOCK, GRID };
    thread_group(extent kind, unsigned mask) : kind(kind), mask(mask) {}

    void sync(int line = __builtin_LINE()) const {
        switch (kind) {
        case LANES: return __syncwarp(mask);
        case WARPS: return vns_tile_barrier(mask, nullptr, nullptr);
        case BLOCK: return __syncthreads(line);
        case GRID: return vns_grid_barrier();
        }
    }
    unsigned long long num_threads() const {
        if (kind <= WARPS) return kind == LANES ? __popc(mask) : mask;
        return count(blockDim) * (kind == GRID ? count(gridDim) : 1);
    }
    unsigned long long size() const { return num_threads(); }
    unsigned long long thread_rank() const {
        if (kind == LANES) return __popc(mask & ((1u << vns::lane()) - 1));
        if (kind == WARPS) return vns_rank % mask;
        return vns_rank + (kind == GRID ? rank_of_block() * count(blockDim) : 0);
    }

    extent kind;
    unsigned mask;

  protected:
    static unsigned long long count(dim3 d) { return (unsigned long long)d.x * d.y * d.z; }
    static unsigned long long rank_of_block() {
        return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
};

struct thread_block : thread_group {
    thread_block() : thread_group(BLOCK, 0) {}
    static void sync(int line = __builtin_LINE()) { __syncthreads(line); }
    static unsigned num_threads() { return count(blockDim); }
    static unsigned size() { return num_threads(); }
    static unsigned thread_rank() { return vns_rank; }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

struct grid_group : thread_group {
    grid_group() : thread_group(GRID, 0) {}
    static bool is_valid() { return true; }
    static unsigned long long num_blocks() { return count(gridDim); }
    static unsigned long long block_rank() { return rank_of_block(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 thread_index() {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
    static dim3 dim_threads() {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
};

class coalesced_group : public thread_group {
  public:
    explicit coalesced_group(unsigned mask, unsigned meta_rank = 0, unsigned meta_size = 1)
        : thread_group(LANES, mask), meta_rank(meta_rank), meta_size(meta_size) {}

    unsigned num_threads() const { return __popc(mask); }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const { return thread_group::thread_rank(); }
    unsigned meta_group_rank() const { return meta_rank; }
    unsigned meta_group_size() const { return meta_size; }

    template <class Item, class Work> void meet(const char *name, Item &item, Work work) const {
        vns::in_warp(name, mask, mask, item, work);
    }

    template <class T> T shfl(T value, unsigned rank) const {
        return read("shfl", value, rank % size());
    }
    template <class T> T shfl_up(T value, unsigned delta) const {
        return read("shfl_up", value, thread_rank() - delta);
    }
    template <class T> T shfl_down(T value, unsigned delta) const {
        return read("shfl_down", value, thread_rank() + delta);
    }
    template <class T> T shfl_xor(T value, unsigned bits) const {
        return read("shfl_xor", value, thread_rank() ^ bits);
    }
    int any(int vote) const { return __any_sync(mask, vote); }
    int all(int vote) const { return __all_sync(mask, vote); }
    unsigned ballot(int vote) const { return by_rank(__ballot_sync(mask, vote)); }
    template <class T> unsigned match_any(T value) const {
        return by_rank(__match_any_sync(mask, value));
    }
    template <class T> unsigned match_all(T value, int &all) const {
        return by_rank(__match_all_sync(mask, value, &all));
    }

  private:
    unsigned meta_rank, meta_size;

    /* A rank outside the group stands for the thread's own. */
    template <class T> T read(const char *name, T value, unsigned rank) const {
        unsigned from = mask;
        for (unsigned i = 0; i < rank && from; i++) from &= from - 1;
        return vns::shuffle(name, mask, value, from ? __builtin_ctz(from) : vns::lane());
    }
    unsigned by_rank(unsigned lanes) const {
        unsigned ranks = 0, rank = 0;
        for (unsigned left = mask; left; left &= left - 1)
            ranks |= !!(lanes & left & -left) << rank++;
        return ranks;
    }
};

inline coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
    if (size == 0 || size > warpSize || (size & (size - 1))) {
        vns_raise("warp mask", "the size of this tile must be a power of two up to 32");
    }
    const unsigned rank = parent.thread_rank(), parts = (parent.size() + size - 1) / size;
    unsigned mask = (unsigned)((uint64_t(1) << size) - 1) << vns::lane() / size * size;
    if (parent.kind == thread_group::LANES) {
        mask = 0;
        for (unsigned left = parent.mask, i = 0; left; left &= left - 1, i++) {
            if (i / size == rank / size) mask |= left & -left;
        }
    }
    return coalesced_group(mask, rank / size, parts);
}

/* A tile of several warps. */
class wide_group : public thread_group {
  public:
    wide_group(const thread_group &parent, unsigned size)
        : thread_group(WARPS, size), meta_rank(parent.thread_rank() / size),
          meta_size(parent.size() / size) {}

    unsigned meta_group_rank() const { return meta_rank; }
    unsigned meta_group_size() const { return meta_size; }

    template <class Item, class Work> void meet(const char *, Item &item, Work work) const {
        vns::in_tile(mask, item, work);
    }
    template <class T> T shfl(T value, unsigned rank) const {
        meet("", value, [rank](vns::members<T> all) {
            for (unsigned i = 0; i < all.count; i++) all[i] = all[rank % all.count];
        });
        return value;
    }
    int any(int vote) const {
        return meet("", vote, vns::reducing<int>([](int a, int b) { return a || b; })), vote;
    }
    int all(int vote) const { return !any(!vote); }

  private:
    unsigned meta_rank, meta_size;
};

template <unsigned SIZE>
using tile_of = std::conditional_t<(SIZE > warpSize), wide_group, coalesced_group>;

template <unsigned SIZE, class Parent = void> struct thread_block_tile : tile_of<SIZE> {
    explicit thread_block_tile(const tile_of<SIZE> &tile) : tile_of<SIZE>(tile) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<SIZE, Other> &tile) : tile_of<SIZE>(tile) {}
    static constexpr unsigned num_threads() { return SIZE; }
    static constexpr unsigned size() { return SIZE; }
    static unsigned thread_rank() { return vns_rank % SIZE; }
};

inline thread_block this_thread_block() { return {}; }
template <unsigned THREADS = 1024> struct block_tile_memory {};
template <unsigned THREADS> thread_block this_thread_block(block_tile_memory<THREADS> &) {
    return {};
}
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
inline thread_block_tile<1> this_thread() {
    return thread_block_tile<1>(coalesced_group(1u << vns::lane()));
}

template <unsigned SIZE, class Parent>
thread_block_tile<SIZE, Parent> tiled_partition(const Parent &parent) {
    if constexpr (SIZE > warpSize) {
        return thread_block_tile<SIZE, Parent>(wide_group(parent, SIZE));
    } else {
        return thread_block_tile<SIZE, Parent>(tiled_partition(parent, SIZE));
    }
}
template <class Label>
coalesced_group labeled_partition(const coalesced_group &parent, Label label) {
    return coalesced_group(__match_any_sync(parent.mask, label));
}
inline coalesced_group binary_partition(const coalesced_group &parent, bool side) {
    return labeled_partition(parent, side);
}

template <class Group> void sync(const Group &group, int line = __builtin_LINE()) {
    group.sync(line);
}
template <class Group> auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group &group) { return group.size(); }

template <class Group, class F, class... A> void invoke_one(const Group &group, F &&f, A &&...a) {
    if (group.thread_rank() == 0) f(a...);
}
template <class Group, class F, class... A>
auto invoke_one_broadcast(const Group &group, F &&f, A &&...a) {
    return group.shfl(group.thread_rank() == 0 ? f(a...) : decltype(f(a...)){}, 0);
}

#define VNS_OPERATOR(name, formula)                                                                \
    template <class T> struct name {                                                               \
        T operator()(T a, T b) const { return formula; }                                           \
    };
VNS_OPERATOR(plus, a + b)
VNS_OPERATOR(less, b < a ? b : a)
VNS_OPERATOR(greater, a < b ? b : a)
VNS_OPERATOR(bit_and, (a & b))
VNS_OPERATOR(bit_or, a | b)
VNS_OPERATOR(bit_xor, a ^ b)
#undef VNS_OPERATOR

template <class Group, class T, class Op> auto reduce(const Group &group, T value, Op op) {
    std::decay_t<decltype(op(value, value))> total = value;
    group.meet("reduce", total, vns::reducing<decltype(total)>(op));
    return total;
}

template <class Group, class T, class Op = plus<T>>
T inclusive_scan(const Group &group, T value, Op op = {}) {
    group.meet("a scan", value, [&](vns::members<T> all) {
        const T *before = nullptr;
        for (unsigned i = 0; i < all.count; i++) {
            if (all.has(i) && before) all[i] = op(*before, all[i]);
            if (all.has(i)) before = &all[i];
        }
    });
    return value;
}

template <class Group, class T, class Op = plus<T>>
T exclusive_scan(const Group &group, T value, Op op = {}) {
    value = inclusive_scan(group, value, op);
    group.meet("a scan", value, [](vns::members<T> all) {
        T before = {};
        for (unsigned i = 0; i < all.count; i++) {
            if (all.has(i)) std::swap(before, all[i]);
        }
    });
    return value;
}

/* `target` is a cuda::atomic or a cuda::atomic_ref, whose earlier value this returns. */
template <class Atomic, class T, class Op> T update_atomic(Atomic &target, T value, Op op) {
    return target.update([&](T old) { return op(old, value); });
}

template <class Group, class Atomic, class T, class Op>
void reduce_update_async(const Group &group, Atomic &&target, T value, Op op) {
    value = reduce(group, value, op);
    if (group.thread_rank() == 0) update_atomic(target, value, op);
}

template <class Group, class T, class Op>
void reduce_store_async(const Group &group, T *target, vns::same<T> value, Op op) {
    value = reduce(group, value, op);
    if (group.thread_rank() == 0) *target = value;
}

template <class Group, class Atomic, class T, class Op = plus<T>>
T exclusive_scan_update(const Group &group, Atomic &&target, T value, Op op = {}) {
    const T total = reduce(group, value, op), before = exclusive_scan(group, value, op);
    const T old = invoke_one_broadcast(group, [&] { return update_atomic(target, total, op); });
    return group.thread_rank() == 0 ? old : op(old, before);
}

template <class Group, class Atomic, class T, class Op = plus<T>>
T inclusive_scan_update(const Group &group, Atomic &&target, T value, Op op = {}) {
    return op(exclusive_scan_update(group, target, value, op), value);
}

template <class Group, class T, class Size>
void memcpy_async(const Group &group, T *to, const vns::same<T> *from, Size bytes) {
    vns::copy_together(group, to, from, bytes, nullptr);
    vns_commit_copies();
}

template <class Group, class T>
void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count) {
    memcpy_async(group, to, from, min(room, count) * sizeof(T));
}

template <unsigned LEFT, class Group>
void wait_prior(const Group &group, int line = __builtin_LINE()) {
    vns_await_copies(LEFT);
    group.sync(line);
}
template <class Group> void wait(const Group &group, int line = __builtin_LINE()) {
    wait_prior<0>(group, line);
}

} // namespace cooperative_groups

#include <simulator/show_names.h>

/* The threads that take part in one of CUB's collectives, and the storage that it uses. */
#pragma once

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

struct NullType {};
template <class T> struct Uninitialized {
    alignas(T) char bytes[sizeof(T)];
    T &Alias() { return *(T *)bytes; }
};

namespace detail {

/* A thread writes the storage before the threads meet, and all read it afterwards, as CUB's own
 * code may. So a second use with no barrier between is a race. */
template <int THREADS, size_t BYTES> class block_group {
  public:
    struct TempStorage {
        alignas(8) char bytes[(BYTES + 15) / 16 * 16];
    };
    block_group() : storage(nullptr) {}
    block_group(TempStorage &given) : storage(&given) {}

  protected:
    static constexpr unsigned size = THREADS;
    TempStorage *storage;

    static unsigned rank() { return vns_rank; }

    template <class Item, class Work> void meet(Item &item, Work work, unsigned = size) {
        if (blockDim.x * blockDim.y * blockDim.z != size) {
            vns_raise("invalid launch", "the block's size is not that of CUB's collective");
        }
        if (storage && rank() == size - 1) vns_use_storage(storage, sizeof *storage, true);
        meet_again(item, work);
        if (storage) vns_use_storage(storage, 16, false);
    }

    template <class Item, class Work> void meet_again(Item &item, Work work) {
        vns::in_block(item, [&](vns::members<Item> all) {
            for (unsigned i = 0; i < size; i++) {
                if (!all.has(i))
                    vns_raise("divergent barrier", "a thread has left before CUB's collective");
            }
            work(all);
        });
    }
};

/* A warp's collectives are shuffles, and need no storage. */
template <int WIDTH> class warp_group {
  public:
    struct TempStorage {};
    warp_group() = default;
    warp_group(TempStorage &) {}

  protected:
    static constexpr unsigned size = WIDTH;

    static unsigned rank() { return WIDTH & (WIDTH - 1) ? vns::lane() : vns::lane() % WIDTH; }

    template <class Item, class Work> void meet(Item &item, Work work, unsigned needed = size) {
        const unsigned first = vns::lane() - rank();
        const auto lanes = [=](unsigned count) { return unsigned((1ull << count) - 1) << first; };
        vns::in_warp("CUB's collective", lanes(size), lanes(needed), item,
                     [&](vns::members<Item> all) {
                         work(vns::members<Item>{all.entries + first, size});
                     });
    }
    template <class Item, class Work> void meet_again(Item &item, Work work) { meet(item, work); }
};

} // namespace detail

#define VNS_COLLECTIVE(name, ...)                                                                  \
    struct name : __VA_ARGS__ {                                                                    \
        using base = __VA_ARGS__;                                                                  \
        using base::base;                                                                          \
        name() = default;                                                                          \
        name(typename base::TempStorage &storage) : base(storage) {}                               \
    };

} // namespace cub

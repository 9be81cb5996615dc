/* CUB's loads, stores and exchanges for a block or a warp. Items are blocked when a thread has
 * consecutive ones, and striped when consecutive threads have. */
#pragma once

#include "cub_groups.h"

namespace cub {

#define VNS_ALGORITHMS(start) start##_DIRECT, start##_STRIPED, start##_VECTORIZE, start##_TRANSPOSE
enum BlockLoadAlgorithm {
    VNS_ALGORITHMS(BLOCK_LOAD),
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
    VNS_ALGORITHMS(BLOCK_STORE),
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};
enum WarpLoadAlgorithm { VNS_ALGORITHMS(WARP_LOAD) };
enum WarpStoreAlgorithm { VNS_ALGORITHMS(WARP_STORE) };
enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };

namespace detail {

/* The position in the whole of item i of a thread, where so many neighbours share each stripe. */
template <int ITEMS> int position(int rank, int i, int stripe) {
    return rank / stripe * stripe * ITEMS + i * stripe + rank % stripe;
}

} // namespace detail

#define VNS_DIRECT(Layout, stripe, ...)                                                            \
    template <__VA_ARGS__ In, class T, int ITEMS>                                                  \
    void LoadDirect##Layout(int rank, In in, T(&items)[ITEMS], int valid = INT_MAX) {              \
        for (int i = 0, at; i < ITEMS && (at = detail::position<ITEMS>(rank, i, stripe)) < valid;) \
            items[i++] = in[at];                                                                   \
    }                                                                                              \
    template <__VA_ARGS__ Out, class T, int ITEMS>                                                 \
    void StoreDirect##Layout(int rank, Out out, T(&items)[ITEMS], int valid = INT_MAX) {           \
        for (int i = 0, at; i < ITEMS && (at = detail::position<ITEMS>(rank, i, stripe)) < valid;) \
            out[at] = items[i++];                                                                  \
    }                                                                                              \
    template <__VA_ARGS__ In, class T, int ITEMS, class Fill>                                      \
    void LoadDirect##Layout(int rank, In in, T(&items)[ITEMS], int valid, Fill fill) {             \
        for (int i = 0, at; i < ITEMS; i++)                                                        \
            items[i] =                                                                             \
                (at = detail::position<ITEMS>(rank, i, stripe)) < valid ? T(in[at]) : T(fill);     \
    }
VNS_DIRECT(Blocked, 1, class)
VNS_DIRECT(WarpStriped, warpSize, class)
VNS_DIRECT(Striped, THREADS, int THREADS, class)

namespace detail {

/* The algorithms that transpose go through the storage. */
template <class T, int ITEMS, int ALGORITHM, class Group> class mover : public Group {
    void use_storage() {
        char nothing = 0;
        if (ALGORITHM >= BLOCK_LOAD_TRANSPOSE) this->meet(nothing, [](vns::members<char>) {});
    }

  public:
    using Group::Group;

    template <class In, class... Limits> void Load(In in, T (&items)[ITEMS], Limits... limits) {
        ALGORITHM == BLOCK_LOAD_STRIPED
            ? LoadDirectStriped<Group::size>(Group::rank(), in, items, limits...)
            : LoadDirectBlocked(Group::rank(), in, items, limits...);
        use_storage();
    }
    template <class Out> void Store(Out out, T (&items)[ITEMS], int valid = INT_MAX) {
        use_storage();
        ALGORITHM == BLOCK_LOAD_STRIPED
            ? StoreDirectStriped<Group::size>(Group::rank(), out, items, valid)
            : StoreDirectBlocked(Group::rank(), out, items, valid);
    }
};

template <class T, int THREADS, int ITEMS, int ALGORITHM>
using block_mover =
    mover<T, ITEMS, ALGORITHM,
          block_group<THREADS,
                      (ALGORITHM == BLOCK_LOAD_TRANSPOSE || ALGORITHM == BLOCK_LOAD_WARP_TRANSPOSE)
                          ? THREADS * ITEMS * sizeof(T)
                          : 1>>;

template <class T, int ITEMS, class Group> class exchanger : public Group {
    static constexpr int THREADS = Group::size, WARP = THREADS < warpSize ? THREADS : warpSize;
    struct share {
        T in[ITEMS], out[ITEMS];
        int targets[ITEMS]; /* positions in the whole; an item with none is dropped */
    };

    template <class Out, class Target>
    void exchange(const T *in, Out *out, int stripe, Target target) {
        share own;
        for (int i = 0; i < ITEMS; i++) own.out[i] = own.in[i] = in[i], own.targets[i] = target(i);
        this->meet(own, [&](vns::members<share> all) {
            for (int at = 0; at < THREADS * ITEMS; at++) {
                const unsigned to = all[at / ITEMS].targets[at % ITEMS], run = stripe * ITEMS;
                if (to >= THREADS * ITEMS) continue;
                all[to / run * stripe + to % stripe].out[to % run / stripe] =
                    all[at / ITEMS].in[at % ITEMS];
            }
        });
        for (int i = 0; i < ITEMS; i++) out[i] = own.out[i];
    }

  public:
    using Group::Group;

#define VNS_EXCHANGE(name, from, to)                                                               \
    template <class Out> void name(const T(&in)[ITEMS], Out(&out)[ITEMS]) {                        \
        exchange(in, out, to, [](int i) { return position<ITEMS>(Group::rank(), i, from); });      \
    }                                                                                              \
    void name(T(&items)[ITEMS]) { name(items, items); }
    VNS_EXCHANGE(BlockedToStriped, 1, THREADS)
    VNS_EXCHANGE(StripedToBlocked, THREADS, 1)
    VNS_EXCHANGE(BlockedToWarpStriped, 1, WARP)
    VNS_EXCHANGE(WarpStripedToBlocked, WARP, 1)

#define VNS_SCATTER(name, to)                                                                      \
    template <class Out, class Rank>                                                               \
    void name(const T(&in)[ITEMS], Out(&out)[ITEMS], Rank(&ranks)[ITEMS]) {                        \
        exchange(in, out, to, [&](int i) { return ranks[i]; });                                    \
    }                                                                                              \
    template <class Rank> void name(T(&items)[ITEMS], Rank(&ranks)[ITEMS]) {                       \
        name(items, items, ranks);                                                                 \
    }
    VNS_SCATTER(ScatterToBlocked, 1)
    VNS_SCATTER(ScatterToStriped, THREADS)
    VNS_SCATTER(ScatterToStripedGuarded, THREADS)
};

/* What a thread needs of the items beside its own. */
template <class T, int THREADS>
class neighbours : public block_group<THREADS, 2 * THREADS * sizeof(T)> {
    struct share {
        T first, last, before, after;
    };

    /* Gives `visit` each item's number, its position in the whole, and the item among its
     * neighbours. */
    template <int ITEMS, class Visit> void with_ends(const T (&in)[ITEMS], Visit visit) {
        share own = {in[0], in[ITEMS - 1], in[0], in[0]};
        this->meet(own, [](vns::members<share> all) {
            for (int i = 1; i < THREADS; i++)
                all[i].before = all[i - 1].last, all[i - 1].after = all[i].first;
        });
        T row[ITEMS + 2];
        for (int i = 0; i < ITEMS; i++) row[i + 1] = in[i];
        row[0] = own.before, row[ITEMS + 1] = own.after;
        for (int i = 0; i < ITEMS; i++) visit(i, vns_rank * ITEMS + i, row + i + 1);
    }

    /* An operator may also take the position of its second operand. */
    template <class Op> static auto flag(Op op, const T &a, const T &b, int at) {
        if constexpr (std::is_invocable_v<Op, T, T, int>) {
            return op(a, b, at);
        } else {
            return op(a, b);
        }
    }

    /* An `edge` is the item beyond the tile, if the caller gave one. */
    template <class Op, class... Edge>
    static bool is_head(const T *x, int at, Op op, Edge... edge) {
        return at > 0 ? flag(op, x[-1], *x, at) : (flag(op, edge, *x, 0) && ...);
    }
    template <int ITEMS, class Op, class... Edge>
    static bool is_tail(const T *x, int at, Op op, Edge... edge) {
        return at + 1 < THREADS * ITEMS ? flag(op, *x, x[1], at + 1)
                                        : (flag(op, *x, edge, at + 1) && ...);
    }

  public:
    using neighbours::block_group::block_group;

    template <int ITEMS, class Flag, class Op, class... Edge>
    void FlagHeads(Flag (&heads)[ITEMS], T (&in)[ITEMS], Op op, Edge... edge) {
        with_ends(in, [&](int i, int at, T *x) { heads[i] = is_head(x, at, op, T(edge)...); });
    }
    template <int ITEMS, class Flag, class Op, class... Edge>
    void FlagTails(Flag (&tails)[ITEMS], T (&in)[ITEMS], Op op, Edge... edge) {
        with_ends(in,
                  [&](int i, int at, T *x) { tails[i] = is_tail<ITEMS>(x, at, op, T(edge)...); });
    }
    template <int ITEMS, class Flag, class Op>
    void FlagHeadsAndTails(Flag (&heads)[ITEMS], Flag (&tails)[ITEMS], T (&in)[ITEMS], Op op) {
        with_ends(in, [&](int i, int at, T *x) {
            heads[i] = is_head(x, at, op), tails[i] = is_tail<ITEMS>(x, at, op);
        });
    }
    template <int ITEMS, class Out, class Op, class... Edge>
    void SubtractLeftPartialTile(T (&in)[ITEMS], Out (&out)[ITEMS], Op op, int valid,
                                 Edge... edge) {
        with_ends(in, [&](int i, int at, T *x) {
            out[i] = at > 0 && at < valid ? Out(op(*x, x[-1])) : Out(*x);
            if (at == 0) ((out[i] = op(*x, T(edge))), ...);
        });
    }
    template <int ITEMS, class Out, class Op, class... Edge>
    void SubtractLeft(T (&in)[ITEMS], Out (&out)[ITEMS], Op op, Edge... edge) {
        SubtractLeftPartialTile(in, out, op, INT_MAX, edge...);
    }
    template <int ITEMS, class Out, class Op, class... Edge>
    void SubtractRightPartialTile(T (&in)[ITEMS], Out (&out)[ITEMS], Op op, int valid,
                                  Edge... edge) {
        with_ends(in, [&](int i, int at, T *x) {
            out[i] = at + 1 < valid ? Out(op(*x, x[1])) : Out(*x);
            if (at + 1 == valid) ((out[i] = op(*x, T(edge))), ...);
        });
    }
    template <int ITEMS, class Out, class Op, class... Edge>
    void SubtractRight(T (&in)[ITEMS], Out (&out)[ITEMS], Op op, Edge... edge) {
        SubtractRightPartialTile(in, out, op, THREADS * ITEMS, edge...);
    }

    template <int ITEMS> void Up(T (&in)[ITEMS], T (&out)[ITEMS]) {
        with_ends(in, [&](int i, int at, T *x) { out[i] = at > 0 ? x[-1] : out[i]; });
    }
    template <int ITEMS> void Down(T (&in)[ITEMS], T (&out)[ITEMS]) {
        with_ends(in,
                  [&](int i, int at, T *x) { out[i] = at + 1 < THREADS * ITEMS ? x[1] : out[i]; });
    }
    void Offset(T in, T &out, int distance = 1) {
        struct pair {
            T in, *out;
            unsigned from;
        } own = {in, &in, vns_rank + distance};
        this->meet(own, [](vns::members<pair> all) {
            for (int i = 0; i < THREADS; i++) {
                if (all[i].from < THREADS) *all[i].out = all[all[i].from].in;
            }
        });
        if (own.from < THREADS) out = in;
    }
    void Rotate(T in, T &out, unsigned distance = 1) {
        Offset(in, out, (vns_rank + distance) % THREADS - vns_rank);
    }
};

} // namespace detail

template <class T, int X, int ITEMS, BlockLoadAlgorithm ALGORITHM = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1>
VNS_COLLECTIVE(BlockLoad, detail::block_mover<T, X * Y * Z, ITEMS, ALGORITHM>)
template <class T, int X, int ITEMS, BlockStoreAlgorithm ALGORITHM = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1>
VNS_COLLECTIVE(BlockStore, detail::block_mover<T, X * Y * Z, ITEMS, ALGORITHM>)
template <class T, int ITEMS, WarpLoadAlgorithm ALGORITHM = WARP_LOAD_DIRECT, int WIDTH = 32>
VNS_COLLECTIVE(WarpLoad, detail::mover<T, ITEMS, ALGORITHM, detail::warp_group<WIDTH>>)
template <class T, int ITEMS, WarpStoreAlgorithm ALGORITHM = WARP_STORE_DIRECT, int WIDTH = 32>
VNS_COLLECTIVE(WarpStore, detail::mover<T, ITEMS, ALGORITHM, detail::warp_group<WIDTH>>)
template <class T, int X, int ITEMS, bool = false, int Y = 1, int Z = 1>
VNS_COLLECTIVE(
    BlockExchange,
    detail::exchanger<T, ITEMS, detail::block_group<X * Y * Z, X * Y * Z * ITEMS * sizeof(T)>>)
template <class T, int ITEMS, int WIDTH = 32, WarpExchangeAlgorithm = WARP_EXCHANGE_SMEM>
VNS_COLLECTIVE(WarpExchange, detail::exchanger<T, ITEMS, detail::warp_group<WIDTH>>)
template <class T, int X, int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockDiscontinuity, detail::neighbours<T, X * Y * Z>)
template <class T, int X, int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockAdjacentDifference, detail::neighbours<T, X * Y * Z>)
template <class T, int X, int Y = 1, int Z = 1>
VNS_COLLECTIVE(BlockShuffle, detail::neighbours<T, X * Y * Z>)

} // namespace cub

/* Transposes. A block reads a tile in the source's order, passes it through shared memory, and
 * writes it in the destination's order, so both sides are coalesced. The host shapes the tile: a
 * square for two long sides, and a long strip of whole axes where sides are short. Each thread
 * works out its offsets within a tile once, then takes many tiles. */
#include "kernels/base.cuh"

namespace {

template <int SIZE, int N, class Offset> struct tile {
    using arguments = vn_tile_arguments;
    static constexpr int resident = VN_TILE_BLOCKS(N * SIZE, sizeof(Offset));
    static constexpr int PACKS = VN_TILE_PACKS(N * SIZE), VOLUME = VN_THREADS * PACKS * N;
    static constexpr uint32_t PER_BANK = SIZE < 4 ? 4 / SIZE : 1, NOWHERE = 0xffffffff;
    using values = pack<word<SIZE>, N>;
    using bits = packed<word<SIZE>, N>;
    using slots = pack<uint16_t, N>;

    /* Skewed, so that a stride of a power of two spreads over the banks. */
    static __device__ constexpr uint32_t slot_of(uint32_t position) {
        return position + (position / (32 * PER_BANK) + position / (1024 * PER_BANK)) * PER_BANK;
    }

    struct route {
        Offset offset[PACKS];
        uint32_t place[PACKS];

        __device__ explicit route(const vn_walk &walk) {
#pragma unroll
            for (int k = 0; k < PACKS; k++) {
                const int position = (k * VN_THREADS + (int)threadIdx.x) * N;
                const bool inside = position < walk.count;
                const offsets<2> at = locate<2>(walk, inside ? position : 0);
                offset[k] = (Offset)at.of[0];
                place[k] = inside ? (uint32_t)at.of[1] : NOWHERE;
            }
        }
    };

    /* One tile, which the tensor's edge may cut short. */
    struct window {
        int64_t from, to;
        uint32_t room[2];

        __device__ window(const arguments &a, int64_t index) {
            const offsets<4> at = locate<4>(a.tiles, index);
            from = at.of[0];
            to = at.of[1];
            room[0] = (uint32_t)smaller(a.cut_sides[0] - at.of[2], VOLUME);
            room[1] = (uint32_t)smaller(a.cut_sides[1] - at.of[3], VOLUME);
        }

        __device__ bool holds(uint32_t place) const {
            return (place & 0xffff) < room[0] && place >> 16 < room[1];
        }
    };

    VN_FORMULA void fetch(const arguments &a, const route &reads, const window &w, bits *held) {
#pragma unroll
        for (int k = 0; k < PACKS; k++) {
            if (w.holds(reads.place[k])) {
                held[k] = *(const bits *)(a.from + w.from + reads.offset[k]);
            }
        }
    }

    VN_FORMULA void deliver(const arguments &a, const route &writes, const window &w,
                            const slots *sources, const word<SIZE> *staged) {
#pragma unroll
        for (int k = 0; k < PACKS; k++) {
            if (!w.holds(writes.place[k])) continue;
            const slots source = sources[k * VN_THREADS + threadIdx.x];
            values out;
#pragma unroll
            for (int i = 0; i < N; i++) out.at[i] = flipped(staged[source.at[i]], a.flip);
            *(values *)(a.to + w.to + writes.offset[k]) = out;
        }
    }

    VN_FORMULA void run(const arguments &a) {
        __shared__ word<SIZE> staged[slot_of(VOLUME)];
        __shared__ slots sources[VN_THREADS * PACKS]; /* a thread reads only what it wrote */
        for (int p = (int)threadIdx.x; p * N < a.writes.count; p += VN_THREADS) {
#pragma unroll 1
            for (int i = 0; i < N; i++) {
                sources[p].at[i] =
                    (uint16_t)slot_of((uint32_t)locate<3>(a.writes, p * N + i).of[2]);
            }
        }
        const route reads(a.reads), writes(a.writes);
        bits held[PACKS] = {};
        window next(a, blockIdx.x);
        fetch(a, reads, next, held);
#pragma unroll 1
        for (int64_t index = blockIdx.x; index < a.tiles.count; index += gridDim.x) {
#pragma unroll
            for (int k = 0; k < PACKS; k++) {
                const uint32_t slot = slot_of((k * VN_THREADS + threadIdx.x) * N);
                const values in = same_bits<values>(held[k]);
#pragma unroll
                for (int i = 0; i < N; i++) staged[slot + i] = in.at[i];
            }
            __syncthreads();
            const window current = next;
            if (index + gridDim.x < a.tiles.count) { /* in flight while this tile is written */
                next = window(a, index + gridDim.x);
                fetch(a, reads, next, held);
            }
            deliver(a, writes, current, sources, staged);
            __syncthreads();
        }
    }
};

} // namespace

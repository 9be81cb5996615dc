/* What the host passes to each kernel, and the sizes that both sides count on. Valid as both C11
 * and CUDA C++. The includer provides vn_dtype and compare/judge.h. */
#ifndef VN_GPU_KERNELS_ARGUMENTS_H
#define VN_GPU_KERNELS_ARGUMENTS_H

enum {
    VN_THREADS = 256, /* in every block */
    VN_PACK_BYTES = 16,
    VN_WALK_RANK = 16,
    VN_WALK_OPERANDS = 4,
    VN_ROLL_PACKS = 2,     /* for each thread */
    VN_COMPARE_BLOCKS = 3, /* resident on one multiprocessor */
    VN_TILE_WIDTH = 4,     /* elements in a pack of the wide tile kernel */
    VN_LEAF = 1024,        /* terms in a leaf of the reduction tree, as on the CPU */
    VN_LANE_TERMS = 32,    /* those that one thread combines */
    VN_MERGE_ENTRIES = 8,  /* those that one thread of a sort merges */
    VN_PRODUCT_SIDE = 16   /* of a tile of an integer matrix product */
};

/* How many packs one thread of an elementwise kernel, or of a tile, has in flight. */
#define VN_MAP_PACKS(pack_bytes) ((pack_bytes) >= 8 ? 2 : 4)
#define VN_TILE_PACKS(pack_bytes) ((pack_bytes) == 16 ? 4 : 8)

/* The blocks of a tile kernel that share a multiprocessor: as many as leave it its registers. */
#define VN_TILE_BLOCKS(pack_bytes, offset_bytes) ((pack_bytes) == 8 || (offset_bytes) == 8 ? 2 : 3)

typedef struct vn_walk_axis {
    int64_t side;
    uint64_t magic; /* with `shift`, divides by the side; unset on the outermost axis */
    int shift;
    int64_t strides[VN_WALK_OPERANDS];
} vn_walk_axis;

/* Turns a position into an offset for each operand. The innermost axis comes first. Positions and
 * offsets are always 64-bit. */
typedef struct vn_walk {
    int64_t count;
    int rank; /* at least 1 */
    vn_walk_axis axes[VN_WALK_RANK];
} vn_walk;

/* Sign bits to invert in each element of 8 or 16 bytes, which conjugates it. */
typedef struct vn_flip {
    uint64_t low, high;
} vn_flip;

typedef struct vn_map_arguments {
    char *data[VN_WALK_OPERANDS]; /* the output, then the inputs */
    vn_flip flip;
    double divisor;
    vn_walk packs;
} vn_map_arguments;

/* A tile is whole along all but two axes, the cut ones. An element's place in its tile is its index
 * along the first of these plus 65536 times its index along the second. */
typedef struct vn_tile_arguments {
    char *to;
    const char *from;
    vn_flip flip;
    int64_t cut_sides[2];
    vn_walk reads;  /* one tile in the source's order: offset, place */
    vn_walk writes; /* in the destination's order: offset, place, position in `reads` */
    vn_walk tiles;  /* offsets in the source and the destination, first index along each cut axis */
} vn_tile_arguments;

typedef struct vn_roll_arguments {
    char *to; /* dense */
    const char *from;
    int64_t shifts[VN_WALK_RANK];
    vn_walk source;
} vn_roll_arguments;

/* Each item, one leaf of one output, is reduced by 2^lane_bits threads. */
typedef struct vn_reduce_arguments {
    char *to; /* dense, by output and then by leaf */
    const char *from;
    double divisor;   /* 0 for none */
    int64_t panelled; /* the terms in whole panels; see formulas/sum.h */
    int lane_bits;
    int across;       /* neighbouring threads take neighbouring outputs, not neighbouring terms */
    int joins_leaves; /* the terms are results of leaves, and pair with their neighbours */
    vn_walk items;    /* offset of the output's first term, leaf, position in `to` */
    vn_walk terms;
} vn_reduce_arguments;

typedef struct vn_compare_arguments {
    const char *data[3]; /* expected, actual, and atol or NULL */
    vn_dtype dtypes[3];
    double atol_scale;
    vn_limits limits;
    uint8_t *passed;
    vn_tally *tallies; /* one for each block */
    vn_walk elements;
} vn_compare_arguments;

typedef struct vn_magnitude {
    double sum, count;
} vn_magnitude;

typedef struct vn_magnitude_arguments {
    const char *from;
    vn_magnitude *totals; /* one for each block */
    vn_walk elements;
} vn_magnitude_arguments;

enum { VN_LINE_OUT, VN_LINE_IN, VN_LINE_PLACES };

typedef struct vn_line_arguments {
    char *data[3];
    int64_t steps[3]; /* along a line, in bytes */
    int64_t length;
    vn_walk starts;
} vn_line_arguments;

/* An element's rank in the order of a sort, and where it stood in its line. */
typedef struct vn_sort_entry {
    uint64_t key;
    int64_t place;
} vn_sort_entry;

/* Dense lines. Each kernel leaves runs in order: of VN_THREADS at first, then of twice `run`. */
typedef struct vn_sort_arguments {
    vn_sort_entry *to; /* NULL when the runs are whole lines, which go to `out` */
    const vn_sort_entry *from;
    char *out;
    const char *elements;
    int64_t lines, length, run;
    uint64_t infinity; /* the bits of a real dtype's; 0 for integers */
    int is_signed, descending, gives_places, origin;
} vn_sort_arguments;

/* Dense matrices of 64-bit integers. */
typedef struct vn_product_arguments {
    char *c;
    const char *a, *b;
    int64_t m, k, n;
    vn_walk batch; /* offsets in c, a and b */
} vn_product_arguments;

#endif
